if(TENURE_SANITIZE MATCHES fuzzer)
  foreach(fuzzer stream_fuzzer options_fuzzer)
    add_executable(${fuzzer} fuzz/${fuzzer}.cpp ${PROJECT_SOURCE_DIR}/agent/options.cpp)
    target_link_libraries(${fuzzer} PRIVATE tenure_viewer -fsanitize=fuzzer)
  endforeach()
  return()
endif()

find_package(GTest CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
include(GoogleTest)

# Tests spend their time in JVMs, so they are built for a quick compile.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC tenure_viewer GTest::gmock_main)
target_compile_definitions(
  test_support PUBLIC TENURE_BUILD="${PROJECT_BINARY_DIR}" TENURE_SOURCE="${PROJECT_SOURCE_DIR}"
                      TENURE_JDK8="${TENURE_JDK8}" TENURE_JDKS="${TENURE_JDKS}" TENURE_NM="${CMAKE_NM}"
                      TENURE_READELF="${CMAKE_READELF}" TENURE_STRIP="${CMAKE_STRIP}")

add_custom_command(
  OUTPUT stream.descriptors
  COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR}/protocol -o stream.descriptors stream.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/protocol/stream.proto VERBATIM)

file(GLOB units CONFIGURE_DEPENDS *.cpp agent/*.cpp model/*.cpp protocol/*.cpp viewer-cli/*.cpp)
add_executable(unit_tests ${units} stream.descriptors)
target_link_libraries(unit_tests PRIVATE test_support tenure_agent protobuf::libprotobuf)

file(GLOB jvm CONFIGURE_DEPENDS jvm/*.cpp)
add_executable(jvm_tests ${jvm})
target_link_libraries(jvm_tests PRIVATE test_support)
add_dependencies(jvm_tests fixtures)

foreach(tests unit_tests jvm_tests)
  add_dependencies(${tests} tenure)
  gtest_discover_tests(${tests} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
endforeach()

# Compiled here so that the lint sees them; only Clang can link them.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzzers OBJECT EXCLUDE_FROM_ALL ${fuzzers})
target_link_libraries(fuzzers PRIVATE tenure_viewer)
