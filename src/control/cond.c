/* Branches. The operands are the condition, and then the inputs of either body.
 *
 * A batch of conditions stays a batch axis of the primitive, whose bodies are still those of one
 * item. It then runs both and selects. So do its derivatives, which is what keeps the NaN of a
 * branch that an item does not take out of that item's gradient.
 *
 * A derivative computes its branch again from the operands. That makes checkpoint the same
 * primitive with one body. */
#include "control/autocast_bodies.h"
#include "transforms/batching.h"

typedef struct {
    graph *if_true, *if_false;
} cond_attributes;

static int body_count(const cond_attributes *cond) { return cond->if_false ? 2 : 1; }
static graph *body_at(const cond_attributes *cond, int index) {
    return index ? cond->if_false : cond->if_true;
}

static int cond_result_count(const void *attributes) {
    return body_at(attributes, 0)->output_count;
}

static int cond_core_rank(const void *attributes, int operand) {
    return operand == 0 ? 0 : body_at(attributes, 0)->inputs[operand - 1]->rank;
}

static void require_same_outputs(lw_scope *s, const cond_attributes *cond) {
    array_list a = outputs_like(s, cond->if_true), b = outputs_like(s, cond->if_false);
    if (a.count != b.count)
        scope_fail(s, LW_ERROR_VALUE, "cond: the branches return %d and %d arrays", a.count,
                   b.count);
    for (int i = 0; i < a.count && scope_ok(s); i++)
        require_alike(s, "cond", "result %d is %s in one branch and %s in the other", i, a.items[i],
                      b.items[i]);
}

static void cond_shape(lw_scope *s, call *c) {
    const cond_attributes *cond = c->attributes;
    if (cond->if_false) require_same_outputs(s, cond);
    dim_bindings bindings = graph_match(s, cond->if_true, list_tail(cores_of(s, c), 1).items);
    for (int i = 0; i < cond->if_true->output_count && scope_ok(s); i++)
        declare_like(s, c, i, cond->if_true->outputs[i], &bindings, NULL);
}

static array_list run_where(lw_scope *s, graph *body, lw_array *taken, array_list inputs) {
    lw_array *active = lw_logical_and(s, first_of(inputs), taken);
    return routine_run(s, routine_of_graph(body),
                       list_join(s, LIST_OF(active), list_tail(inputs, 1)));
}

static array_list run_item(lw_scope *s, array_list operands, void *attributes) {
    const cond_attributes *cond = attributes;
    lw_array *condition = first_of(operands);
    array_list inputs = list_tail(operands, 1);
    if (!cond->if_false) return graph_run(s, inputs, cond->if_true);
    if (!condition->value)
        return graph_run(s, inputs, is_true(s, condition) ? cond->if_true : cond->if_false);
    array_list chosen = run_where(s, cond->if_true, condition, inputs);
    array_list otherwise = run_where(s, cond->if_false, lw_logical_not(s, condition), inputs);
    for (int i = 0; i < otherwise.count; i++)
        chosen.items[i] = lw_where(s, condition, chosen.items[i], otherwise.items[i]);
    return chosen;
}

static void cond_perform(lw_scope *s, const call *c) {
    routine item = {run_item, (void *)c->attributes};
    list_store(s, over_batch(s, item, operands_of(c), cores_of(s, c)), c->results);
}

static array_list close_and_apply(lw_scope *s, const primitive *p, graph *const bodies[2],
                                  array_list operands) {
    array_list captured = close_bodies(s, bodies[1] ? 2 : 1, bodies);
    return apply_to_list(s, p, &(cond_attributes){bodies[0], bodies[1]},
                         list_join(s, operands, captured));
}

/* The same primitive with new bodies, which `make` derives from the old. It finds the body that it
 * is to work on in `*old`. `cores` is like the operands. */
static array_list with_derived_bodies(lw_scope *s, const primitive *p, const cond_attributes *cond,
                                      routine make, routine *old, array_list operands,
                                      array_list cores) {
    graph *bodies[2] = {0};
    for (int i = 0; i < body_count(cond); i++) {
        old->context = body_at(cond, i);
        bodies[i] = trace_body(s, p->name, make, list_tail(cores, 1));
    }
    return close_and_apply(s, p, bodies, operands);
}

/* The bodies that a rule needs to look at. When a graph runs, a condition may be known, and the
 * other branch may then not suit the sizes: the condition is often there to see to that. */
static cond_attributes reachable(lw_scope *s, const cond_attributes *cond, lw_array *condition) {
    if (!cond->if_false || condition->value || condition->rank > 0) return *cond;
    graph *taken = body_at(cond, !is_true(s, condition));
    return (cond_attributes){taken, taken};
}

/* Which results depend on the marked operands, in either body. */
static bool *spread(lw_scope *s, const cond_attributes *cond, const bool *operands,
                    spread_rule rule) {
    int count = cond_result_count(cond);
    bool *results = scope_allocate(s, 2 * (int64_t)count, sizeof *results);
    for (int i = 0; results && i < body_count(cond); i++)
        rule(s, body_at(cond, i), operands + 1, results + i * count);
    for (int i = 0; results && i < count; i++) results[i] |= results[count + i];
    return results;
}

static void cond_batch(lw_scope *s, const node *n, lw_array **operands, lw_array **results) {
    lw_dim size;
    const bool *batched = batched_operands(s, n, operands, &size);
    if (!batched) return;
    bool has_batch_axes = false;
    for (int i = 0; i < n->operand_count; i++)
        has_batch_axes |= n->operands[i]->rank > cond_core_rank(n->attributes, i);
    if (batched[0] || has_batch_axes) {
        batch_by_broadcasting(s, n, operands, results);
        return;
    }
    mapped_body body = {routine_of_graph(NULL), empty_list, batched + 1,
                        spread(s, n->attributes, batched, graph_spread)};
    array_list all = list_view(n->operand_count, operands);
    cond_attributes cond = reachable(s, n->attributes, operands[0]);
    list_store(s,
               with_derived_bodies(s, n->primitive, &cond, (routine){run_mapped_body, &body},
                                   &body.f, all, all),
               results);
}

typedef struct {
    routine f;
    int input_count, output_count;
    const bool *inputs, *outputs; /* which have tangents, or are linear and have cotangents */
    array_list cores;
    const bool *reached; /* the linear inputs whose cotangents are not zero */
} derived_body;

/* (inputs..., their tangents...) -> tangents */
static array_list run_tangent_body(lw_scope *s, array_list inputs, void *context) {
    const derived_body *body = context;
    array_list tangents =
        list_place(s, list_tail(inputs, body->input_count), body->input_count, body->inputs);
    dual_list out =
        jvp_call(s, "cond", body->f, (dual_list){list_head(inputs, body->input_count), tangents});
    return list_pick(s, instantiate(s, out.tangents, out.primals), body->outputs);
}

static void cond_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    array_list tangents = list_view(c->operand_count, t), cores = cores_of(s, c);
    const bool *varying = list_marks(s, tangents),
               *reached = spread(s, c->attributes, varying, spread_tangents);
    if (!scope_ok(s)) return;
    derived_body body = {repeat_of_graph(NULL), c->operand_count - 1,
                         cond_result_count(c->attributes), varying + 1, reached};
    cond_attributes cond = reachable(s, c->attributes, c->operands[0]);
    array_list results =
        with_derived_bodies(s, c->primitive, &cond, (routine){run_tangent_body, &body}, &body.f,
                            list_join(s, operands_of(c), list_pick(s, tangents, varying)),
                            list_join(s, cores, list_pick(s, cores, varying)));
    list_store(s, list_place(s, results, body.output_count, reached), out);
}

/* (known inputs..., cotangents...) -> cotangents of the linear inputs */
static array_list run_transposed_body(lw_scope *s, array_list given, void *context) {
    const derived_body *body = context;
    array_list inputs = list_copy(s, body->cores);
    int known = 0;
    for (int i = 0; i < inputs.count; i++)
        if (!body->inputs[i]) inputs.items[i] = given.items[known++];
    array_list cotangents =
        list_place(s, list_tail(given, known), body->output_count, body->outputs);
    return list_pick(s, instantiate(s, transpose_routine(s, body->f, inputs, cotangents), inputs),
                     body->reached);
}

static void cond_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    array_list cotangents = list_view(cond_result_count(c->attributes), g), cores = cores_of(s, c);
    array_list result_cores = result_cores_of(s, c);
    const bool *linear = linear_marks(s, operands_of(c), true),
               *known = linear_marks(s, operands_of(c), false);
    const bool *given = list_marks(s, cotangents);
    bool *reached = scope_allocate(s, c->operand_count, sizeof *reached);
    if (!reached) return;
    for (int i = 0; i < body_count(c->attributes); i++)
        spread_cotangents(s, body_at(c->attributes, i), linear + 1, given, reached + 1);
    derived_body body = {
        repeat_of_graph(NULL), c->operand_count - 1, cotangents.count, linear + 1, given,
        list_tail(cores, 1),   reached + 1};
    array_list results = with_derived_bodies(
        s, c->primitive, c->attributes, (routine){run_transposed_body, &body}, &body.f,
        list_join(s, list_pick(s, operands_of(c), known), list_pick(s, cotangents, given)),
        list_join(s, list_pick(s, cores, known), list_pick(s, result_cores, given)));
    list_store(s, list_place(s, results, c->operand_count, reached), out);
}

static void cond_autocast(lw_scope *s, caster *c, const node *n, lw_array **operands,
                          lw_array **results) {
    const cond_attributes *cond = n->attributes;
    body_use use = {{cond->if_true, cond->if_false},
                    list_view(n->operand_count - 1, operands + 1),
                    .first_constant = 1,
                    .are_branches = cond->if_false != NULL};
    cast_bodies cast = autocast_bodies(s, c, use);
    list_store(s,
               apply_to_list(s, n->primitive, &(cond_attributes){cast.bodies[0], cast.bodies[1]},
                             list_join(s, LIST_OF(operands[0]), cast.operands)),
               results);
}

#define BRANCHES(text)                                                                             \
    .name = (text), .operand_count = ANY_COUNT, .result_count = ANY_COUNT,                         \
    .result_count_of = cond_result_count,                                                          \
    .attributes = SCHEMA(cond_attributes, FIELD(cond_attributes, if_true, FIELD_GRAPH),            \
                         FIELD(cond_attributes, if_false, FIELD_GRAPH)),                           \
    .core_rank_of = cond_core_rank, .shape = cond_shape, .flags = PERFORMS_ANYWHERE,               \
    .perform = cond_perform, .batch = cond_batch, .autocast = cond_autocast, .jvp = cond_jvp,      \
    .transpose = cond_transpose

/* A checkpoint never is inlined: its work would be merged with the same work in the forward pass.
 */
static bool cond_can_inline(const call *c) { return c->batch_rank > 0 || !c->operands[0]->value; }

const primitive cond_primitive = {BRANCHES("cond"), .can_inline = cond_can_inline};
const primitive checkpoint_primitive = {BRANCHES("checkpoint")};

static graph *trace_branch(lw_scope *s, const char *transform, routine f, array_list inputs,
                           const graph *other) {
    user_body body = {f, inputs, other ? outputs_like(s, other) : empty_list};
    return trace_body(s, transform, (routine){run_user_body, &body}, LIST_OF(always_true));
}

static bool dtypes_differ(const graph *a, const graph *b) {
    for (int i = 0; i < a->output_count && i < b->output_count; i++)
        if (a->outputs[i]->dtype != b->outputs[i]->dtype) return true;
    return false;
}

array_list call_cond(lw_scope *s, lw_array *predicate, routine if_true, routine if_false,
                     array_list inputs) {
    lw_array *condition = as_predicate(s, "cond", predicate);
    if (!condition->value)
        return routine_run(s, is_true(s, condition) ? if_true : if_false, inputs);
    graph *bodies[2] = {trace_branch(s, "cond", if_true, inputs, NULL)};
    bodies[1] = trace_branch(s, "cond", if_false, inputs, bodies[0]);
    /* It may have been the first that returned a literal. */
    if (scope_ok(s) && dtypes_differ(bodies[0], bodies[1]))
        bodies[0] = trace_branch(s, "cond", if_true, inputs, bodies[1]);
    return close_and_apply(s, &cond_primitive, bodies, LIST_OF(condition, effect_predicate()));
}

array_list call_checkpoint(lw_scope *s, routine f, array_list inputs) {
    if (!is_tracing()) return routine_run(s, f, inputs);
    graph *bodies[2] = {trace_branch(s, "checkpoint", f, inputs, NULL)};
    return close_and_apply(s, &checkpoint_primitive, bodies,
                           LIST_OF(always_true, effect_predicate()));
}
