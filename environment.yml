channels: [conda-forge, nodefaults]
dependencies:
  - gxx_linux-64=16.2.0
  # The agent loads into production hosts, which may be old.
  - sysroot_linux-64=2.17
  - cmake=4.4.4
  - ninja=1.13.2
  - patchelf=0.19.2
  - openjdk=8.0.472
  - libboost-headers=1.91.0
  - libprotobuf=7.35.1
  - gtest=1.18.0
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - zlib=1.3.2
  - clang-tools=22.1
  - clangxx=22.1
  - compiler-rt=22.1
  - ftxui=6.1.9
  - python=3.14
  - ruff=0.16.9
  # The newest mypy that is built for this Python.
  - mypy=1.20.0
  - nodejs=26.10.0
