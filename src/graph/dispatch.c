#include "graph/dispatch.h"

#include "graph/sizes.h"
#include "graph/trace.h"

void declare_result(lw_scope *s, call *c, int index, lw_dtype dtype, int core_rank,
                    const lw_dim *core) {
    if (!rank_check(s, c->primitive->name, (int64_t)c->batch_rank + core_rank)) return;
    shape_copy(c->batch + c->batch_rank, core_rank, core);
    c->results[index] = array_new(s, dtype, c->batch_rank + core_rank, c->batch);
    if (scope_ok(s)) c->results[index]->device = c->device;
}

bool require_dtypes(lw_scope *s, const call *c, int first, dtype_kinds kinds) {
    lw_dtype dtype = c->operands[first]->dtype;
    for (int i = first + 1; i < c->operand_count; i++)
        if (c->operands[i]->dtype != dtype)
            scope_fail(s, LW_ERROR_TYPE, "%s: dtypes %s and %s differ", c->primitive->name,
                       lw_dtype_name(dtype), lw_dtype_name(c->operands[i]->dtype));
    return dtype_check(s, c->primitive->name, dtype, kinds);
}

static void fail_to_broadcast(lw_scope *s, const call *c, int last) {
    phrase shapes = {0};
    for (int i = 0; i <= last; i++)
        phrase_append(&shapes, "%s%s",
                      i == 0      ? ""
                      : i == last ? " and "
                                  : ", ",
                      array_shape_phrase(c->operands[i]).chars);
    bool has_core = core_rank_of(c->primitive, c->attributes, last) > 0;
    scope_fail(s, LW_ERROR_VALUE,
               "%s: %sshapes %s do not broadcast; from the right, sizes must be equal or 1",
               c->primitive->name, has_core ? "the leading axes of " : "", shapes.chars);
}

static void take_device(lw_scope *s, call *c, const device *d) {
    if (c->device && c->device != d)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: the arrays are on %s and on %s; move them to one with to_device",
                   c->primitive->name, c->device->name, d->name);
    c->device = d;
}

bool call_infer(lw_scope *s, call *c) {
    const primitive *p = c->primitive;
    c->batch_rank = 0;
    c->device = NULL;
    for (int i = 0; i < c->operand_count && scope_ok(s); i++) {
        const lw_array *x = c->operands[i];
        int core_rank = core_rank_of(p, c->attributes, i);
        if (x->device) take_device(s, c, x->device);
        if (x->rank < core_rank)
            scope_fail(s, LW_ERROR_VALUE, "%s: needs at least %d axes, but the shape is %s",
                       p->name, core_rank, array_shape_phrase(x).chars);
        else if (!broadcast_into(s, p->name, &c->batch_rank, c->batch, x->rank - core_rank,
                                 x->shape))
            fail_to_broadcast(s, c, i);
    }
    if (scope_ok(s)) p->shape(s, c);
    return scope_ok(s);
}

/* A transpose rule has only the shapes of its linear operands. It would compute with one of them if
 * a custom rule, or a file, had put a tangent where a value belongs. */
static bool have_contents(lw_scope *s, const call *c) {
    for (int i = 0; i < c->operand_count; i++)
        if (is_linear(c->operands[i]))
            scope_fail(s, LW_ERROR_TYPE,
                       "%s needs the value of a tangent, so a custom rule is not linear in its "
                       "tangents",
                       c->primitive->name);
    return scope_ok(s);
}

void apply_into(lw_scope *s, const primitive *p, const void *attributes, int operand_count,
                lw_array *const *operands, lw_array **results) {
    call c; /* no initialiser, which would clear the whole batch shape */
    c.primitive = p;
    c.attributes = attributes;
    c.operand_count = operand_count;
    c.operands = operands;
    c.results = results;
    if (scope_continues(s) && arrays_check(s, p->name, operand_count, operands) &&
        have_contents(s, &c)) {
        graph *trace = trace_for(s, p->name, operand_count, operands);
        if (!trace && attributes_are_symbolic(&p->attributes, attributes))
            scope_fail(s, LW_ERROR_VALUE, "%s: a size is symbolic, but nothing is being traced",
                       p->name);
        if (call_infer(s, &c)) {
            if (!trace)
                call_execute(s, &c);
            else if (trace->intercept)
                trace->intercept(s, trace, &c);
            else
                trace_record(s, trace, &c);
        }
    }
    for (int i = 0; !scope_ok(s) && i < result_count_of(p, attributes); i++) results[i] = poison;
}
