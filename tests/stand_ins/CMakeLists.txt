# The stand-ins for the C tests. The Python tests build their own variants.
foreach(name cuda nvrtc)
  add_library(stand_in_${name} MODULE ${name}.c)
  target_link_libraries(stand_in_${name} PRIVATE lanewise_settings)
  add_dependencies(test_gpu_runtime stand_in_${name})
endforeach()
set_target_properties(stand_in_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
set_target_properties(stand_in_nvrtc PROPERTIES OUTPUT_NAME nvrtc SUFFIX .so.13)
target_compile_definitions(test_gpu_runtime PRIVATE STAND_INS="${CMAKE_CURRENT_BINARY_DIR}")
