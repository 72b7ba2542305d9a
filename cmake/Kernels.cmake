# Each file of src/kernels is compiled many times: once per instruction set, and per dtype where it
# has one. A build is a generated file that defines a few macros and includes the text. The names of
# the tables are the ones that src/devices/cpu/isa.c expects.

set(flags_avx2 -mavx2 -mfma)
set(flags_scalar_fused ${flags_avx2}) # width 1, with the rounding of AVX2 and AVX-512
set(flags_avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)

# Loops and packing have one baseline build, which serves width 1, SSE2 and NEON alike.
set(lane_isas scalar)
set(loop_isas baseline)
set(possible_isas "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(possible_isas sse2 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(possible_isas neon)
endif()
foreach(isa IN LISTS possible_isas)
  if(isa IN_LIST LANEWISE_ISAS)
    string(TOUPPER HAS_${isa} switch)
    set_property(SOURCE src/devices/cpu/isa.c APPEND PROPERTY COMPILE_DEFINITIONS ${switch})
    list(APPEND lane_isas ${isa})
    if(isa MATCHES avx)
      list(APPEND lane_isas scalar_fused)
      list(APPEND loop_isas ${isa})
    endif()
  endif()
endforeach()
list(REMOVE_DUPLICATES lane_isas)

set(kernel_list ${PROJECT_SOURCE_DIR}/src/kernels/lane_problem.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_list})
file(READ ${kernel_list} lane_texts)
string(REGEX MATCHALL "X\\(LANE_[A-Z_]+, [a-z_]+" lane_texts "${lane_texts}")
list(TRANSFORM lane_texts REPLACE ".* (.+)"
     "#define KERNEL \\1\n#define KERNEL_TEXT \"kernels/linalg/\\1.h\"\n#include \"kernels/lane_kernel.h\"\n")
list(JOIN lane_texts "" lane_texts)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/kernels/lane_texts.h CONTENT "${lane_texts}")

set(lane_dtypes float32 float64 complex64 complex128)
set(loop_dtypes bool8 int8 int16 int32 int64 uint8 uint16 uint32 uint64
                float16 bfloat16 float32 float64 complex64 complex128)

function(kernel_switches result isa dtype)
  string(REPLACE "_fused" "" isa ${isa})
  string(TOUPPER "ISA_${isa};TYPE_${dtype}" switches)
  set(${result} ${switches} PARENT_SCOPE)
endfunction()

# The arguments after the dtype are further definitions.
function(add_kernel_build file macro name isa dtype)
  kernel_switches(switches ${isa} ${dtype})
  list(APPEND switches "${macro} ${name}" ${ARGN})
  list(TRANSFORM switches REPLACE ".+" "#define \\0\n")
  list(JOIN switches "" switches)
  set(source ${PROJECT_BINARY_DIR}/kernels/${name}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "${switches}#include \"kernels/${file}\"\n")
  # Link-time optimisation could move these instructions into code that runs on any processor.
  set(flags ${flags_${isa}} -fno-lto)
  if(macro STREQUAL LOOP_TABLE AND isa STREQUAL avx2)
    list(APPEND flags -mf16c)
  endif()
  if(macro STREQUAL LANE_TABLE)
    # A lane is a vector already, and at width 1 the loops are too short to gain.
    list(APPEND flags -fno-tree-vectorize -I${PROJECT_BINARY_DIR})
    if(isa MATCHES "^(sse2|scalar)$" AND "avx2" IN_LIST lane_isas)
      # Few processors are left that would pick these, and flattening them doubles their build time.
      list(APPEND flags -UNDEBUG $<$<CONFIG:Release>:-O2>)
    endif()
  endif()
  if(LANEWISE_SANITIZE AND macro MATCHES "^(LANE|LAPACK)_TABLE$")
    list(APPEND flags -O0) # optimising the checks takes far longer than running them
  endif()
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${flags}")
  set(kernel_sources ${kernel_sources} ${source} PARENT_SCOPE)
endfunction()

foreach(isa IN LISTS lane_isas)
  foreach(dtype IN LISTS lane_dtypes)
    add_kernel_build(lane_table.c LANE_TABLE lanes_${isa}_${dtype} ${isa} ${dtype})
  endforeach()
endforeach()

foreach(dtype IN LISTS lane_dtypes)
  add_kernel_build(lapack_table.c LAPACK_TABLE lapack_${dtype} scalar ${dtype}
                   "LANE_TABLE lanes_scalar_${dtype}")
endforeach()

foreach(isa IN LISTS loop_isas)
  if(isa MATCHES avx)
    add_kernel_build(chain.c CHAIN_KERNEL chain_${isa}_float32 ${isa} float32)
    add_kernel_build(chain.c CHAIN_KERNEL chain_${isa}_float64 ${isa} float64)
  endif()
  add_kernel_build(pack_table.c PACK_TABLE pack_${isa} ${isa} none)
  foreach(dtype IN LISTS loop_dtypes)
    add_kernel_build(loop_table.c LOOP_TABLE loops_${isa}_${dtype} ${isa} ${dtype})
  endforeach()
endforeach()
