# The extension holds the whole library, so that a wheel is one file with nothing to find at run time.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
if(NOT Python_INCLUDE_DIRS)
  message(FATAL_ERROR "Python.h was not found. On Debian and Ubuntu, install python3-dev.")
endif()

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
add_library(core MODULE ${extension_sources})
target_link_libraries(core PRIVATE lanewise_objects lanewise_commands)
target_include_directories(core SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_definitions(core PRIVATE Py_LIMITED_API=0x030B0000)
set_target_properties(core PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so)
lanewise_keep_loaded(core)

if(APPLE)
  target_link_options(core PRIVATE LINKER:-undefined,dynamic_lookup
                                   LINKER:-exported_symbol,_PyInit__core)
else()
  # Exporting nothing else keeps this copy of the library apart from any other in the process.
  target_link_options(core PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/extension/exports.map)
endif()

if(SKBUILD)
  install(TARGETS core DESTINATION lanewise)
else()
  set_target_properties(core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/lanewise)
endif()
