/* Every rank traces one item of the whole batch, runs that graph on its share, and gathers the
 * results. */
#include "dist/split_vmap.h"

#include "control/chunks.h"
#include "dist/collective.h"
#include "transforms/batching.h"

/* The identity, on an array that every rank has alike. It is differentiated as the mean over the
 * ranks, which it equals, and that collects a cotangent of which each rank has only a part. */

static void replicated_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    (void)c;
    out[0] = mean_over_ranks(s, "the derivative of dist.vmap", g[0]);
}

const primitive replicated_primitive = {
    .name = "replicated",
    .operand_count = 1,
    .result_count = 1,
    .shape = identity_shape,
    .view = identity_view,
    .jvp = linear_jvp,
    .transpose = replicated_transpose,
};

static lw_array *replicated(lw_scope *s, lw_array *x) {
    bool may_vary = x->value && dtype_is(x->dtype, KINDS_INEXACT);
    return may_vary ? apply(s, &replicated_primitive, NULL, &x) : x;
}

/* What the items share, as an argument or through a closure, is a capture of their graph. */
static void replicate_captures(lw_scope *s, graph *g) {
    for (capture *each = g->captures; each && scope_ok(s); each = each->next) {
        lw_array *x = replicated(s, each->array);
        lw_retain(x);
        lw_release(each->array);
        each->array = x;
    }
}

/* Each rank has other items, so a collective among them would mix those that are unrelated. */
static void refuse_collectives(lw_scope *s, const graph *g) {
    for (const node *n = g->first; n && scope_ok(s); n = n->next) {
        const primitive *p = n->primitive;
        if (p == &all_sum_primitive || p == &all_gather_primitive || p == &from_root_primitive)
            scope_fail(s, LW_ERROR_VALUE,
                       "dist.vmap: the function calls %s on its item, but each rank has other "
                       "items; call it outside, and use lw.vmap for inner axes",
                       ((const collective *)n->attributes)->operation);
        for (const field *f = p->attributes.fields; n->has_effect && f && f->name; f++) {
            const graph *body = held_graph(n->attributes, f);
            if (body) refuse_collectives(s, body);
        }
    }
}

static lw_array *share_lengths(lw_scope *s, lw_dim total, int64_t size) {
    lw_array *scaled = lw_multiply(s, iota(s, size + 1), size_value(s, total, LW_INT64));
    return lw_diff(s, lw_floor_divide(s, scaled, lw_int(s, size)), 0, 1, NULL, NULL);
}

void split_vmap_end(lw_scope *s, vmap_trace trace, int count, lw_array **outputs,
                    const int *out_axes, int64_t chunk_size) {
    trace_end(s, trace.graph, count, outputs);
    job_place place = place_in_job(s, "dist.vmap");
    if (scope_ok(s)) refuse_collectives(s, trace.graph);
    if (!scope_ok(s)) return;
    vmap_trace own = trace;
    lw_dim start = share_start(s, trace.size, place.rank, place.size);
    own.size = dim_subtract(s, share_start(s, trace.size, place.rank + 1, place.size), start);
    for (int i = 0; i < trace.graph->input_count; i++)
        own.batches[i] = slice_axis(s, replicated(s, trace.batches[i]), 0, start, own.size, 1);
    replicate_captures(s, trace.graph);
    vmap_run(s, own, count, outputs, chunk_size);

    lw_array *lengths = share_lengths(s, trace.size, place.size);
    for (int i = 0; i < count && scope_ok(s); i++)
        if (is_batched(outputs[i], trace.graph->outputs[i]))
            outputs[i] = join_shares(s, "dist.vmap", outputs[i], 0, lengths, trace.size);
    vmap_place_outputs(s, trace, count, outputs, out_axes);
}

lw_function *lw_dist_vmap(lw_scope *s, lw_function *f, const lw_vmap_options *options) {
    return mapped_function(s, f, options, split_vmap_end);
}
