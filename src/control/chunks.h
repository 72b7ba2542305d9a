/* The second half of a user's vmap. It may work in chunks, which is a loop. */
#ifndef LANEWISE_CONTROL_CHUNKS_H
#define LANEWISE_CONTROL_CHUNKS_H

#include "transforms/vmap.h"

/* Replaces what the function returned by its values for the whole batch. A chunk_size of 0 means
 * all items at once. */
void vmap_end(lw_scope *s, vmap_trace trace, int count, lw_array **outputs, const int *out_axes,
              int64_t chunk_size);

#endif
