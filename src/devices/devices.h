/* Work and memory on whichever device an array is on. NULL stands for the host. */
#ifndef LANEWISE_DEVICES_DEVICES_H
#define LANEWISE_DEVICES_DEVICES_H

#include "region/region.h"

static inline const char *device_name(const device *d) { return d ? d->name : "cpu"; }
/* Opens it if need be. */
const device *device_named(lw_scope *s, const char *name);

/* Fresh row-major memory on the array's device, not cleared. */
void device_allocate(lw_scope *s, lw_array *x);
/* A row-major copy on the same device, which no trace records. */
lw_array *device_duplicate(lw_scope *s, lw_array *x);

/* The same elements there, which is `x` itself if it is there already. */
lw_array *device_transfer(lw_scope *s, lw_array *x, const device *d);

/* Whether all its elements lie in one place, so that a kernel can take it as a parameter. */
bool is_one_number(const lw_array *x);

/* As cpu_run and cpu_copy, on the device of the outputs. Inputs from elsewhere are brought there.
 */
void device_run(lw_scope *s, const region *r, lw_array *const *inputs, lw_array *const *outputs);
void device_copy(lw_scope *s, lw_array *source, lw_array *destination);
/* Waits for the work that is queued there. */
void device_wait(lw_scope *s, const device *d);

#endif
