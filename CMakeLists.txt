cmake_minimum_required(VERSION 4.4)
project(tenure VERSION 0.1.0 LANGUAGES C CXX)

set(TENURE_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
set(TENURE_JDK8 "" CACHE PATH "The JDK 8 that tests run on")
set(TENURE_JDKS "" CACHE PATH "A folder of other JDKs, each named for its release")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Tenure needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}. ./dev build fetches it.")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_path(DEPENDENCY_HEADERS boost/asio.hpp REQUIRED)
find_program(PATCHELF patchelf REQUIRED)

add_library(tenure_options INTERFACE)
target_include_directories(tenure_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(tenure_options SYSTEM INTERFACE ${DEPENDENCY_HEADERS})
target_compile_definitions(tenure_options INTERFACE TENURE_VERSION="${PROJECT_VERSION}")
# Designated initialisers leave members at their defaults on purpose.
target_compile_options(tenure_options INTERFACE -Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers
                                                -ffunction-sections -fdata-sections)
target_link_options(tenure_options INTERFACE -Wl,--gc-sections)
if(TENURE_SANITIZE)
  target_compile_options(tenure_options INTERFACE -fsanitize=${TENURE_SANITIZE} -fno-sanitize-recover=all -g1)
  target_link_options(tenure_options INTERFACE -fsanitize=${TENURE_SANITIZE})
  # TSan cannot model Asio's fences.
  target_compile_definitions(tenure_options INTERFACE BOOST_ASIO_DISABLE_FENCED_BLOCK)
endif()

# What users run must not depend on the environment that built it, whose path this compiler adds.
function(tenure_stand_alone target)
  if(NOT TENURE_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed,--strip-debug)
    add_custom_command(TARGET ${target} POST_BUILD COMMAND ${PATCHELF} --remove-rpath $<TARGET_FILE:${target}> VERBATIM)
  endif()
endfunction()

install(FILES protocol/stream.proto DESTINATION share/tenure)
install(FILES docs/tenure.1 DESTINATION share/man/man1)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/tenure)
install(DIRECTORY docs DESTINATION share/doc/tenure)
install(DIRECTORY ${DEPENDENCY_HEADERS}/../third-party DESTINATION share/doc/tenure)

enable_testing()
add_subdirectory(model)
add_subdirectory(protocol)
add_subdirectory(agent)
add_subdirectory(viewer-cli)
add_subdirectory(java-fixtures)
add_subdirectory(tests)
add_subdirectory(bench)
