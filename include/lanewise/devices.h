/* Where arrays live. A device is known by its name: "cpu", or a GPU such as "cuda:0" or "opencl:0".
 *
 * Work runs where its arrays are, and those on the CPU join the others. On a GPU it is only queued:
 * reading a result waits for it, and that is when warnings about failed matrices are given. */
#ifndef LANEWISE_DEVICES_H
#define LANEWISE_DEVICES_H

#include "array.h"

/* How many there are of a kind: "cpu", "cuda" or "opencl". It never fails, and is cached. */
LW_API int lw_device_count(const char *kind);

/* The name lasts as long as the process. */
LW_API const char *lw_array_device(const lw_array *x);

/* The same elements on that device. It can be traced and differentiated. */
LW_API lw_array *lw_to_device(lw_scope *s, lw_array *x, const char *device);

/* Waits for all the work that is queued on the array's device. */
LW_API void lw_block_until_ready(lw_scope *s, lw_array *x);

#endif
