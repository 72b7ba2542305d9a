/* The concat step, which is the same on every device but for how it copies. */
#ifndef LANEWISE_DEVICES_CONCAT_H
#define LANEWISE_DEVICES_CONCAT_H

#include "region/region.h"

typedef void copy_function(lw_scope *s, lw_array *source, lw_array *destination);

/* Copies each input to its place along the first core axis of `whole`. */
void concatenate(lw_scope *s, const region *r, lw_array *const *inputs, const lw_array *whole,
                 copy_function *copy);

#endif
