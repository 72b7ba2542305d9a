# Each fuzz_NAME.c is a target, whose first inputs are the files in seeds/NAME. It becomes the test
# mutate_NAME, and with the preset `fuzz` also a program for libFuzzer:
#
#   cmake --preset fuzz && cmake --build build/fuzz --target fuzzers
#   build/fuzz/tests/fuzz/fuzz_npz "$(mktemp -d)" tests/fuzz/seeds/npz -max_total_time=60
add_library(fuzz_support OBJECT fuzz.c)
target_link_libraries(fuzz_support PRIVATE lanewise_settings)
add_library(mutator OBJECT mutator.c)
target_link_libraries(mutator PRIVATE lanewise_settings)
add_custom_target(fuzzers)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  string(REGEX REPLACE ".*/fuzz_(.*)\\.c$" "\\1" name ${source})
  add_executable(mutate_${name} ${source})
  target_link_libraries(mutate_${name} PRIVATE mutator fuzz_support test_support lanewise_objects)
  add_test(NAME mutate_${name} COMMAND mutate_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  if(LANEWISE_FUZZ)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support lanewise_objects -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
  endif()
endforeach()
