file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tenure_model STATIC ${sources})
target_link_libraries(tenure_model PUBLIC tenure_options)
