/* Work and memory on whichever device an array is on. NULL stands for the host. */
#ifndef LANEWISE_DEVICES_DEVICES_H
#define LANEWISE_DEVICES_DEVICES_H

#include "region/region.h"

/* The device of those arrays that are not on the host. Two different ones are an error. */
const device *common_device(lw_scope *s, const char *operation, int count, lw_array *const *arrays);

/* Fresh row-major memory, not cleared. */
void device_allocate(lw_scope *s, lw_array *x, const device *d);

/* The same elements there, which is `x` itself if it is there already. */
lw_array *device_transfer(lw_scope *s, lw_array *x, const device *d);

/* As cpu_run and cpu_copy, on the device of the outputs. Inputs from elsewhere are brought there. */
void device_run(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs);
void device_copy(lw_scope *s, lw_array *source, lw_array *destination);

#endif
