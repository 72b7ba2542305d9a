/* vmap with its batch split over the ranks, in the two halves of transforms/vmap.h. */
#ifndef LANEWISE_DIST_SPLIT_VMAP_H
#define LANEWISE_DIST_SPLIT_VMAP_H

#include "transforms/vmap.h"

/* Follows vmap_begin in place of vmap_end, and like that also after an error. */
void split_vmap_end(lw_scope *s, vmap_trace trace, int count, lw_array **outputs,
                    const int *out_axes, int64_t chunk_size);

#endif
