/* vmap in two halves, with the user's function run between them. A front end whose functions return
 * any number of arrays calls these itself. */
#ifndef LANEWISE_TRANSFORMS_VMAP_H
#define LANEWISE_TRANSFORMS_VMAP_H

#include "graph/trace.h"
#include "lanewise/transforms.h"

typedef struct {
    graph *graph;
    lw_array **batches; /* the mapped inputs, each with its mapped axis first */
    lw_dim size;
} vmap_trace;

/* Sets `items` to what the function should see: a traced item of each mapped input, and the others
 * as they are. NULL axes mean 0. vmap_end (control/chunks.h) must follow, also after an error. */
vmap_trace vmap_begin(lw_scope *s, int count, lw_array *const *inputs, const int *in_axes,
                      lw_array **items);

/* Moves the mapped axis of each output of the batched graph to its place. */
void vmap_place_outputs(lw_scope *s, vmap_trace trace, int count, lw_array **outputs,
                        const int *out_axes);

static inline int axis_at(const int *axes, int index) { return axes ? axes[index] : 0; }

/* vmap for rules: over the first axis of the marked inputs, of which there must be one. Outputs
 * that are not marked must be the same for all items. NULL marks all. */
array_list map_leading_axis(lw_scope *s, routine f, array_list inputs, const bool *mapped,
                            const bool *mapped_outputs);

/* `x` with a new first axis of that size. */
lw_array *repeat_for_batch(lw_scope *s, lw_array *x, lw_dim size);

#endif
