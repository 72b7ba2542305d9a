/* autocast traces its function as if all were in float32, and then applies each node again with the
 * dtypes that its primitive's precision class asks for. So an array may be narrower than the value
 * that it stands for, or wider.
 *
 * A product reads rounded copies of its operands: float32 arrays, since that is what it accumulates
 * in, whose elements have been rounded to half precision. An array has one such copy however often
 * it is used, through views or inside bodies, and its cotangents are summed before they are
 * rounded.
 */
#ifndef LANEWISE_TRANSFORMS_AUTOCAST_H
#define LANEWISE_TRANSFORMS_AUTOCAST_H

#include "graph/trace.h"

/* The pass's state within one graph. */
typedef struct caster caster;

/* The dtype of its products. */
lw_dtype caster_dtype(const caster *c);
lw_array *rounded_copy(lw_scope *s, caster *c, lw_array *x);

/* Whether autocast may give an array of this dtype another. */
static inline bool is_castable(lw_dtype dtype) { return dtype_computed(dtype) == LW_FLOAT32; }
/* `x` in that dtype if both are such, and else as it is. */
lw_array *recast(lw_scope *s, lw_array *x, lw_dtype dtype);
/* Gives a node's operands the dtypes that they were traced with. */
void restore_dtypes(lw_scope *s, const node *n, lw_array **operands);

/* Whether `x` is a constant that half precision has the range for, such as the 2 of 2 * x. Like a
 * literal, it widens nothing. */
bool is_modest_constant(lw_scope *s, lw_array *x, lw_dtype dtype);

/* By value number: which of a graph's values need a rounded copy. */
bool *find_rounded_values(lw_scope *s, const graph *g);

/* Applies the nodes, in a trace that records everything. `copies` is empty, or has for each input
 * its rounded copy or NULL. */
array_list autocast_graph(lw_scope *s, lw_dtype dtype, const graph *g, array_list inputs,
                          array_list copies);

typedef struct {
    lw_dtype dtype;
    array_list like;      /* the dtypes that the function is to see */
    array_list copies;    /* as above */
    bool restores_dtypes; /* whether the results get back those that they were traced with */
} autocast_plan;

array_list autocast_routine(lw_scope *s, routine f, array_list inputs, autocast_plan plan);

/* lw_autocast as a direct call. */
array_list call_autocast(lw_scope *s, routine f, array_list inputs, lw_dtype dtype);
bool autocast_check(lw_scope *s, const char *operation, lw_dtype dtype);

#endif
