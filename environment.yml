channels: [conda-forge, nodefaults]
dependencies:
  - gxx_linux-64=14.4.0
  - sysroot_linux-64=2.17
  - cmake=4.4.4
  - ninja=1.13.2
  - patchelf=0.17.2
  - openjdk=8.0.472
  - libboost-headers=1.91.0
  - libprotobuf=6.33.5
  - libprotobuf-static=6.33.5
  - gtest=1.17.0
  - gmock=1.17.0
  - rapidcheck=2023.4.13
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - zlib=1.3.2
  - clang-tools=22.1.8
