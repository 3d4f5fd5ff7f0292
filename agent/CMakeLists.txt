find_path(JVMTI_HEADERS jvmti.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/entry\\.cpp$")
add_library(tenure_agent STATIC ${sources})
target_include_directories(tenure_agent SYSTEM PUBLIC ${JVMTI_HEADERS} ${JVMTI_HEADERS}/linux)
target_link_libraries(tenure_agent PUBLIC tenure_protocol pthread dl)

# `nodelete`: the JVM's threads may return into a hook long after a detach.
add_library(libtenure SHARED entry.cpp)
set_target_properties(libtenure PROPERTIES OUTPUT_NAME tenure LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(libtenure PRIVATE tenure_agent)
target_link_options(libtenure PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                                      LINKER:--exclude-libs,ALL,-z,defs,-z,nodelete,-z,now)
tenure_stand_alone(libtenure)

# A sample passes through many small functions in many files. Only the agent pays for the slower link.
if(NOT TENURE_SANITIZE)
  foreach(library tenure_agent tenure_model)
    target_compile_options(${library} PRIVATE -flto -ffat-lto-objects -fno-math-errno)
  endforeach()
  target_link_options(tenure_options INTERFACE $<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,libtenure>,-flto=auto,-fno-lto>)
endif()
