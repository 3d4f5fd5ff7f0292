find_library(ZLIB libz.a REQUIRED)
find_program(NPM npm REQUIRED)

# The HTML report carries its chart libraries, with their licences.
set(page ${CMAKE_CURRENT_SOURCE_DIR}/html)
add_custom_command(
  OUTPUT charts.stamp
  COMMAND ${CMAKE_COMMAND} -E copy ${page}/package.json ${page}/package-lock.json .
  COMMAND ${NPM} ci --loglevel=error --engine-strict --ignore-scripts --no-audit --no-fund
  COMMAND ${CMAKE_COMMAND} -E touch charts.stamp
  DEPENDS html/package.json html/package-lock.json VERBATIM)
add_custom_command(
  OUTPUT page-bundle.css page-bundle.js
  COMMAND bash ${page}/bundle ${page}
  DEPENDS charts.stamp html/bundle html/page.css html/page.js VERBATIM)
set_source_files_properties(html/page_bundle.c PROPERTIES OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/page-bundle.js
                                                          COMPILE_OPTIONS --embed-dir=${CMAKE_CURRENT_BINARY_DIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/viewer-cli/(main\\.cpp|tui/[^/]*)$")
add_library(tenure_viewer STATIC ${sources} html/page_bundle.c page-bundle.js)
target_link_libraries(tenure_viewer PUBLIC tenure_protocol pthread PRIVATE ${ZLIB})

add_executable(tenure main.cpp)
target_link_libraries(tenure PRIVATE tenure_viewer)
add_dependencies(tenure libtenure tenure-top)
tenure_stand_alone(tenure)
# These run once or seldom, and take longer to optimise than all the rest.
set_source_files_properties(main.cpp http_server.cpp PROPERTIES COMPILE_OPTIONS -O0)

# FTXUI comes only as shared libraries, so they travel in lib/tenure with the C++ runtime that they need.
find_package(ftxui CONFIG REQUIRED)
file(GLOB screen CONFIGURE_DEPENDS tui/*.cpp)
add_executable(tenure-top ${screen})
set_target_properties(tenure-top PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_link_libraries(tenure-top PRIVATE tenure_viewer ftxui::component)
if(NOT TENURE_SANITIZE)
  set(carried ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tenure)
  file(MAKE_DIRECTORY ${carried})
  file(GLOB libraries ${DEPENDENCY_HEADERS}/../lib/libftxui-*.so.* ${DEPENDENCY_HEADERS}/../lib/libstdc++.so.6
       ${DEPENDENCY_HEADERS}/../lib/libgcc_s.so.1)
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    add_custom_command(TARGET tenure-top POST_BUILD COMMAND ${CMAKE_STRIP} --strip-debug -o ${carried}/${name} ${library}
                       COMMAND ${PATCHELF} --set-rpath $ORIGIN ${carried}/${name} VERBATIM)
  endforeach()
  add_custom_command(TARGET tenure-top POST_BUILD COMMAND ${PATCHELF} --set-rpath $ORIGIN/tenure $<TARGET_FILE:tenure-top> VERBATIM)
endif()

# The build tree already has the package's layout, and files that need nothing outside it.
install(PROGRAMS $<TARGET_FILE:tenure> DESTINATION bin)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ DESTINATION lib USE_SOURCE_PERMISSIONS FILES_MATCHING PATTERN "*.so*" PATTERN tenure-top)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME tenure)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/chart-licenses.txt DESTINATION share/doc/tenure/third-party)
