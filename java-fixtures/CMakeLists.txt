find_program(JAVAC javac REQUIRED)
find_program(JAR jar REQUIRED)

# Jetty comes from the system's packages; without it, the tests that need it are skipped.
file(GLOB sources CONFIGURE_DEPENDS *.java)
file(GLOB jetty CONFIGURE_DEPENDS /usr/share/java/jetty9-server.jar)
if(NOT jetty)
  list(FILTER sources EXCLUDE REGEX JettySessions)
endif()

set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(archive ${PROJECT_BINARY_DIR}/fixtures.jar)
set(libraries jetty9-server jetty9-servlet jetty9-util jetty9-util-ajax jetty9-http jetty9-io jetty9-security servlet-api
              xalan2 serializer clojure spec.alpha core.specs.alpha derby ecj rhino)
list(TRANSFORM libraries REPLACE ".+" "/usr/share/java/\\0.jar")
list(JOIN libraries ":" library_path)
file(WRITE ${PROJECT_BINARY_DIR}/real-programs.classpath ${library_path})

add_custom_command(
  OUTPUT ${archive}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${classes}
  COMMAND ${JAVAC} -g -Xlint:all,-path,-serial,-classfile -Werror -cp ${library_path} -d ${classes} ${sources}
  COMMAND ${JAR} cfm ${archive} ${CMAKE_CURRENT_SOURCE_DIR}/manifest.txt -C ${classes} .
  DEPENDS ${sources} manifest.txt VERBATIM)
add_custom_target(fixtures DEPENDS ${archive})
