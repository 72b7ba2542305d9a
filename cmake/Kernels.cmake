# Each file of src/kernels is compiled many times: once per instruction set, and per dtype where it
# has one. A build is a generated file that defines three macros and includes the text. The names of
# the tables are the ones that src/devices/cpu/isa.c expects.

set(flags_avx2 -mavx2 -mfma)
set(flags_scalar_fused ${flags_avx2}) # width 1, with the rounding of AVX2 and AVX-512
set(flags_avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)

# Loops and packing have one baseline build, which serves width 1, SSE2 and NEON alike.
set(lane_isas scalar)
set(loop_isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND lane_isas sse2)
  if(LANEWISE_WIDE_VECTORS)
    list(APPEND lane_isas avx2 avx512 scalar_fused)
    list(APPEND loop_isas avx2 avx512)
    target_compile_definitions(lanewise_settings INTERFACE HAS_WIDE_VECTORS)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND lane_isas neon)
endif()

set(lane_dtypes float32 float64)
set(loop_dtypes bool8 int8 int16 int32 int64 uint8 uint16 uint32 uint64
                float16 bfloat16 float32 float64 complex64 complex128)

function(kernel_switches result isa dtype)
  string(REPLACE "_fused" "" isa ${isa})
  string(TOUPPER "ISA_${isa};TYPE_${dtype}" switches)
  set(${result} ${switches} PARENT_SCOPE)
endfunction()

function(add_kernel_build text macro table isa dtype)
  kernel_switches(switches ${isa} ${dtype})
  list(TRANSFORM switches REPLACE ".+" "#define \\0\n")
  list(JOIN switches "" switches)
  set(source ${PROJECT_BINARY_DIR}/kernels/${table}.c)
  file(CONFIGURE OUTPUT ${source}
       CONTENT "${switches}#define ${macro} ${table}\n#include \"kernels/${text}\"\n")
  # Link-time optimisation could move these instructions into code that runs on any processor.
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${flags_${isa}};-fno-lto")
  set(kernel_sources ${kernel_sources} ${source} PARENT_SCOPE)
endfunction()

foreach(isa IN LISTS lane_isas)
  foreach(dtype IN LISTS lane_dtypes)
    add_kernel_build(lane_table.c LANE_TABLE lanes_${isa}_${dtype} ${isa} ${dtype})
  endforeach()
endforeach()

foreach(isa IN LISTS loop_isas)
  add_kernel_build(pack_table.c PACK_TABLE pack_${isa} ${isa} none)
  foreach(dtype IN LISTS loop_dtypes)
    add_kernel_build(loop_table.c LOOP_TABLE loops_${isa}_${dtype} ${isa} ${dtype})
  endforeach()
endforeach()
