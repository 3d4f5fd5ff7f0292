set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
find_program(PROTOC protoc REQUIRED)
foreach(schema stream pprof)
  add_custom_command(
    OUTPUT ${generated}/${schema}.upb_minitable.c ${generated}/${schema}.upb_minitable.h
    COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --upb_minitable_out=${generated} ${schema}.proto
    DEPENDS ${schema}.proto VERBATIM)
  list(APPEND tables ${generated}/${schema}.upb_minitable.c)
endforeach()

# By file name: Protobuf's CMake targets would bring shared libraries into the agent.
find_library(UPB libupb.a REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tenure_protocol STATIC ${sources} ${tables})
target_include_directories(tenure_protocol SYSTEM PRIVATE ${generated})
target_link_libraries(tenure_protocol PUBLIC tenure_model PRIVATE ${UPB})
