/* The second half of a user's vmap. It may work in chunks, which is a loop. */
#ifndef LANEWISE_CONTROL_CHUNKS_H
#define LANEWISE_CONTROL_CHUNKS_H

#include "transforms/vmap.h"

/* Replaces what the function returned by its values for the whole batch. A chunk_size of 0 means
 * all items at once. */
void vmap_end(lw_scope *s, vmap_trace trace, int count, lw_array **outputs, const int *out_axes,
              int64_t chunk_size);
/* Its middle: runs a trace that has ended, and leaves the mapped axis of each output first. */
void vmap_run(lw_scope *s, vmap_trace trace, int count, lw_array **outputs, int64_t chunk_size);

/* vmap_end, or what a variant of vmap has in its place. */
typedef void (*vmap_ending)(lw_scope *s, vmap_trace trace, int count, lw_array **outputs,
                            const int *out_axes, int64_t chunk_size);
lw_function *mapped_function(lw_scope *s, lw_function *f, const lw_vmap_options *options,
                             vmap_ending end);

#endif
