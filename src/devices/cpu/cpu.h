/* The CPU device interprets a region: each step is a call to a precompiled kernel. */
#ifndef LANEWISE_DEVICES_CPU_CPU_H
#define LANEWISE_DEVICES_CPU_CPU_H

#include "region/region.h"

/* The arrays are concrete, and match the region's input and output slots. The outputs are
 * not all empty, and those of a whole-array step are row-major. */
void cpu_run(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs);

/* Broadcasts `source` into `destination`, which is not empty and may have any strides. */
void cpu_copy(lw_scope *s, lw_array *source, lw_array *destination);

/* Converts one number at once, outside any trace. Not from complex to real. */
void cpu_convert_number(lw_dtype from, const void *number, lw_dtype to, void *result);

#endif
