/* vmap in two halves, with the user's function run between them. A front end whose functions return
 * any number of arrays calls these itself. */
#ifndef LANEWISE_TRANSFORMS_VMAP_H
#define LANEWISE_TRANSFORMS_VMAP_H

#include "graph/graph.h"
#include "lanewise/transforms.h"

typedef struct {
    graph *graph;
    lw_array **batches; /* the mapped inputs, each with its mapped axis first */
    lw_dim size;
} vmap_trace;

/* Sets `items` to what the function should see: a traced item of each mapped input, and the others
 * as they are. NULL axes mean 0. vmap_end must follow, also after an error. */
vmap_trace vmap_begin(lw_scope *s, int count, lw_array *const *inputs, const int *in_axes,
                      lw_array **items);

/* Replaces what the function returned by its values for the whole batch. A chunk_size of 0 means
 * all items at once. */
void vmap_end(lw_scope *s, vmap_trace trace, int count, lw_array **outputs, const int *out_axes,
              int64_t chunk_size);

#endif
