cmake_minimum_required(VERSION 3.21)

file(STRINGS include/lanewise/api.h version_line REGEX "define LW_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(lanewise VERSION ${version} LANGUAGES C
        DESCRIPTION "Write the maths for one small matrix, run it on a million")

option(LANEWISE_PYTHON "Build the Python extension" OFF)
option(LANEWISE_TESTS "Build the C tests and examples" OFF)
option(LANEWISE_FUZZ "Build the targets of tests/fuzz for libFuzzer too, which needs Clang" OFF)
option(LANEWISE_WERROR "Treat warnings as errors" OFF)
set(LANEWISE_ISAS sse2 avx2 avx512 neon CACHE STRING
    "The instruction sets to build kernels for, where the target has them, besides width 1")
set(LANEWISE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(Threads REQUIRED)

# What every file of ours is compiled with. Nothing may change a result's bits, whatever CFLAGS say.
add_library(lanewise_settings INTERFACE)
target_include_directories(lanewise_settings INTERFACE include src)
target_compile_definitions(lanewise_settings INTERFACE _GNU_SOURCE)
target_compile_options(lanewise_settings INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${LANEWISE_WERROR}>:-Werror>
  -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_link_libraries(lanewise_settings INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
if(LANEWISE_SANITIZE)
  target_compile_options(lanewise_settings INTERFACE
    -fsanitize=${LANEWISE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(lanewise_settings INTERFACE -fsanitize=${LANEWISE_SANITIZE})
endif()

include(cmake/Kernels.cmake)
include(cmake/Embed.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/kernels/[a-z_]+\\.c$")
add_library(lanewise_objects OBJECT ${sources} ${kernel_sources} ${embedded_texts})
target_link_libraries(lanewise_objects PUBLIC lanewise_settings)

# The pool's threads outlive any dlclose, so their code must stay mapped.
function(lanewise_keep_loaded target)
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
endfunction()

if(NOT SKBUILD)
  add_library(lanewise SHARED)
  add_library(lanewise::lanewise ALIAS lanewise)
  target_link_libraries(lanewise PRIVATE lanewise_objects)
  target_include_directories(lanewise INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(lanewise PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  lanewise_keep_loaded(lanewise)
  include(cmake/Install.cmake)
endif()

add_subdirectory(cli)
if(LANEWISE_PYTHON)
  add_subdirectory(python)
endif()
if(LANEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
  add_subdirectory(tests/fuzz)
endif()
