/* Functions made from functions. They nest in any order. */
#ifndef LANEWISE_TRANSFORMS_H
#define LANEWISE_TRANSFORMS_H

#include "function.h"

/* In place of an axis: this input is shared by all items, or this output is the same for all. */
#define LW_UNMAPPED INT32_MIN

/* Set `size` to the size of this struct. Zero means the default in every other field, and so does
 * a NULL pointer to the whole. */
typedef struct {
    size_t size;
    const int *in_axes;  /* the mapped axis of each input; by default the first */
    const int *out_axes; /* where that axis goes in each output; by default first */
    int64_t chunk_size;  /* the most items in memory at once; by default all */
} lw_vmap_options;

/* The function that applies `f` to each item of a batch. `f` runs once per call, on traced arrays.
 */
LW_API lw_function *lw_vmap(lw_scope *s, lw_function *f, const lw_vmap_options *options);

/* Traces `f` on arrays with the dtypes and shapes of `inputs`, and returns its graph as text, which
 * belongs to the scope. The text is for people, and its form may change. */
LW_API const char *lw_make_graph(lw_scope *s, lw_function *f, int input_count,
                                 lw_array *const *inputs);

#endif
