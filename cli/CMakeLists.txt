# The commands are linked twice: into the program, and into the Python extension. They report on the
# library's insides, so both hold its objects.
file(GLOB command_sources CONFIGURE_DEPENDS *.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(lanewise_commands OBJECT ${command_sources})
target_link_libraries(lanewise_commands PUBLIC lanewise_settings)
target_include_directories(lanewise_commands INTERFACE .)
target_compile_definitions(lanewise_commands PRIVATE
  BUILD_TYPE="$<CONFIG>" BUILD_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
  BUILD_SANITIZERS="${LANEWISE_SANITIZE}")

if(NOT SKBUILD)
  add_executable(lanewise_program main.c)
  target_link_libraries(lanewise_program PRIVATE lanewise_commands lanewise_objects)
  set_target_properties(lanewise_program PROPERTIES OUTPUT_NAME lanewise)
  install(TARGETS lanewise_program)
endif()
