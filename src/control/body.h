/* What the primitives that hold graphs share.
 *
 * A body is a closed graph whose first input is a bool, the predicate of its effects. A branch or a
 * loop under vmap narrows that to the items that take it. Rules make new bodies by tracing routines
 * that call the old ones through a transform. */
#ifndef LANEWISE_CONTROL_BODY_H
#define LANEWISE_CONTROL_BODY_H

#include "control/control.h"
#include "graph/evaluate.h"
#include "ops/ops.h"
#include "transforms/vjp.h"
#include "transforms/vmap.h"

/* `like` begins with the predicate, and so do the inputs of `f`. The graph is still open. */
graph *trace_body(lw_scope *s, const char *transform, routine f, array_list like);

/* graphs_close, with the symbolic sizes that they use among what they capture. */
array_list close_bodies(lw_scope *s, int count, graph *const *bodies);

/* A user's function as the context of a body's routine. It sees the body's inputs after the
 * predicate, and then `fixed`. A literal that it returns takes the dtype of its counterpart in
 * `like`, and a symbolic size is checked to be its counterpart's. */
typedef struct {
    routine f;
    array_list fixed, like;
} user_body;

array_list run_user_body(lw_scope *s, array_list inputs, void *context);

/* A body under vmap, as the context of a routine. `fixed` follows the routine's own inputs. */
typedef struct {
    routine f;
    array_list fixed;
    const bool *mapped, *mapped_outputs;
} mapped_body;

array_list run_mapped_body(lw_scope *s, array_list inputs, void *context);

static inline routine routine_of_graph(graph *g) { return (routine){graph_run, g}; }
/* For the derivative of what has run already. */
static inline routine repeat_of_graph(graph *g) { return (routine){graph_rerun, g}; }

static inline array_list operands_of(const call *c) {
    return list_view(c->operand_count, c->operands);
}
array_list outputs_like(lw_scope *s, const graph *g);

array_list apply_to_list(lw_scope *s, const primitive *p, const void *attributes,
                         array_list operands);

/* For shape rules: arrays without contents, like the operands' or the results' cores; and a result
 * like an output of a body, with one more axis in front if `length` is given. */
array_list cores_of(lw_scope *s, const call *c);
array_list result_cores_of(lw_scope *s, const call *c);
void declare_like(lw_scope *s, call *c, int index, const value *output,
                  const dim_bindings *bindings, const lw_dim *length);
/* Whether they have the same dtype and shape. `format` takes the index, then the type of each. */
bool require_alike(lw_scope *s, const char *transform, const char *format, int index,
                   const lw_array *a, const lw_array *b);
/* A bool scalar, from a scalar of any dtype. */
lw_array *as_predicate(lw_scope *s, const char *transform, lw_array *x);

/* Which tangents and cotangents are not zero. That matters, since zero times an infinite derivative
 * is NaN. These find out by tracing the derivative and throwing it away. */
typedef void (*spread_rule)(lw_scope *s, graph *body, const bool *inputs, bool *outputs);
void spread_tangents(lw_scope *s, graph *body, const bool *inputs, bool *outputs);
/* Marks more of `inputs`: those of the `linear` ones that a marked output reaches. */
void spread_cotangents(lw_scope *s, graph *body, const bool *linear, const bool *outputs,
                       bool *inputs);

/* For batching rules: which operands are batched, or NULL on error. It also finds the size. */
bool *batched_operands(lw_scope *s, const node *n, lw_array *const *operands, lw_dim *size);

/* Applies a routine for one item along whatever axes the operands have before their cores. */
array_list over_batch(lw_scope *s, routine f, array_list operands, array_list cores);

#endif
