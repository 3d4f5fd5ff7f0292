file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tenure_viewer STATIC ${sources})
target_link_libraries(tenure_viewer PUBLIC tenure_protocol pthread)

add_executable(tenure main.cpp)
target_link_libraries(tenure PRIVATE tenure_viewer)
add_dependencies(tenure libtenure)
tenure_stand_alone(tenure)
# The option parser runs once, and takes longer to optimise than all the rest.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
