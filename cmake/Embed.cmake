# The texts that a GPU's compiler is given go into the library, as the table of
# src/devices/gpu/texts.h. This file is included to set that up, and run as a script to do it.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(root ${PROJECT_SOURCE_DIR}/src)
  file(GLOB texts CONFIGURE_DEPENDS RELATIVE ${root} ${root}/kernels/gpu/* ${root}/kernels/lanes/*
       ${root}/kernels/linalg/* ${root}/kernels/scalars/* ${root}/kernels/*_variants.h)
  list(FILTER texts EXCLUDE REGEX "/(isa_(sse2|avx.*|neon)|pair|dialect_c)\\.h$")
  list(APPEND texts kernels/lane_problem.h kernels/scalar_op.h)
  list(TRANSFORM texts PREPEND ${root}/ OUTPUT_VARIABLE files)
  set(embedded_texts ${PROJECT_BINARY_DIR}/kernels/embedded_texts.c)
  add_custom_command(
    OUTPUT ${embedded_texts}
    COMMAND ${CMAKE_COMMAND} -Droot=${root} "-Dtexts=${texts}" -Doutput=${embedded_texts}
            -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the kernel texts"
    VERBATIM)
  return()
endif()

set(table "#include \"devices/gpu/texts.h\"\n\nconst embedded_text embedded_texts[] = {\n")
foreach(path IN LISTS texts)
  file(READ ${root}/${path} text)
  string(REGEX REPLACE "[\\\"?]" "\\\\\\0" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  string(APPEND table "{\"${path}\",\n\"${text}\"},\n")
endforeach()
list(LENGTH texts count)
file(WRITE ${output} "${table}};\n\nconst int embedded_text_count = ${count};\n")
