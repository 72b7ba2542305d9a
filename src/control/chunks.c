#include "control/chunks.h"

#include "base/checked.h"
#include "control/body.h"
#include "devices/devices.h"
#include "transforms/batching.h"

static array_list run_on_batch(lw_scope *s, array_list inputs, const graph *g) {
    array_list outputs = list_new(s, g->output_count);
    if (scope_ok(s)) run_batched(s, g, inputs.items, outputs.items);
    return scope_ok(s) ? outputs : empty_list;
}

static array_list items_from(lw_scope *s, vmap_trace trace, lw_dim start, lw_dim count) {
    array_list sliced = list_new(s, trace.graph->input_count);
    for (int i = 0; i < sliced.count; i++)
        sliced.items[i] = slice_axis(s, trace.batches[i], 0, start, count, 1);
    return sliced;
}

/* One chunk after another, at once */

/* Returns what to keep of one chunk's result. A traced piece is kept for joining, as a copy, since
 * a view could keep a larger temporary alive. A concrete one goes straight into the whole result,
 * which the first chunk makes, so that the results are never in memory twice. */
static lw_array *keep_piece(lw_scope *s, lw_array *piece, lw_array *whole, lw_dim start,
                            lw_dim size) {
    if (piece->value) return lw_copy(s, piece);
    if (start == 0) {
        whole = array_like(s, piece);
        if (scope_ok(s)) whole->shape[0] = size;
        device_allocate(s, whole);
    }
    if (!scope_ok(s) || array_size(piece) == 0) return whole;
    lw_array part = {.dtype = piece->dtype,
                     .rank = piece->rank,
                     .owner = whole->owner,
                     .device = whole->device,
                     .data = whole->data + start * whole->strides[0],
                     .strides = whole->strides,
                     .shape = piece->shape};
    device_copy(s, piece, &part);
    return whole;
}

static void run_unrolled(lw_scope *s, vmap_trace trace, int64_t chunk_size, array_list results) {
    const graph *g = trace.graph;
    int64_t chunk_count = divide_up(trace.size, chunk_size);
    if (chunk_count > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "vmap: the batch makes too many chunks; raise chunk_size");
    lw_array **pieces = scope_allocate(s, saturating_multiply(results.count, chunk_count),
                                       sizeof(lw_array *)); /* [output][chunk] */

    for (int64_t chunk = 0; chunk < chunk_count && scope_ok(s); chunk++) {
        size_t mark = lw_scope_mark(s);
        int64_t start = chunk * chunk_size;
        array_list found = run_on_batch(
            s, items_from(s, trace, start, smaller(chunk_size, trace.size - start)), g);
        for (int i = 0; i < found.count; i++) {
            lw_array **own = &pieces[i * chunk_count], *piece = found.items[i];
            if (is_batched(piece, g->outputs[i]))
                piece = keep_piece(s, piece, own[0], start, trace.size);
            results.items[i] = own[chunk] = piece;
        }
        lw_scope_rewind(s, mark, results.items, (size_t)found.count);
        scope_poll(s);
    }
    for (int i = 0; i < results.count && scope_ok(s); i++)
        if (is_batched(results.items[i], g->outputs[i]) && results.items[i]->value)
            results.items[i] = lw_concat(s, (int)chunk_count, &pieces[i * chunk_count], 0);
}

/* As a scan over the whole chunks, and then once more for the items that are left */

typedef struct {
    const graph *g;
    const bool *batched; /* which of its outputs are */
} chunk_body;

static array_list run_chunk(lw_scope *s, array_list inputs, void *context) {
    const chunk_body *body = context;
    return list_pick(s, run_on_batch(s, inputs, body->g), body->batched);
}

/* `x` with its first `count` axes replaced by the given ones. */
static lw_array *with_first_axes(lw_scope *s, lw_array *x, int count, dim_list sizes) {
    lw_dim shape[LW_MAX_RANK + 1];
    if (!scope_ok(s)) return poison;
    shape_copy(shape, sizes.count, sizes.items);
    shape_copy(shape + sizes.count, x->rank - count, x->shape + count);
    return lw_reshape(s, x, x->rank - count + sizes.count, shape);
}

static void run_as_loop(lw_scope *s, vmap_trace trace, int64_t chunk_size, array_list results) {
    lw_dim split[] = {dim_divide(s, trace.size, chunk_size), chunk_size};
    lw_dim looped = shape_size(s, 2, split);
    array_list rest = items_from(s, trace, looped, dim_remainder(s, trace.size, chunk_size));
    list_store(s, run_on_batch(s, rest, trace.graph), results.items);
    bool *batched = scope_allocate(s, results.count, sizeof *batched);
    if (!batched) return;
    for (int i = 0; i < results.count; i++)
        batched[i] = is_batched(results.items[i], trace.graph->outputs[i]);

    array_list chunks = items_from(s, trace, 0, looped);
    for (int i = 0; i < chunks.count; i++)
        chunks.items[i] = with_first_axes(s, chunks.items[i], 1, (dim_list){2, split});
    array_list stacked = call_scan(s, (routine){run_chunk, &(chunk_body){trace.graph, batched}},
                                   empty_list, chunks, split, false);
    for (int i = 0, next = 0; i < results.count && scope_ok(s); i++) {
        if (!batched[i]) continue;
        lw_array *parts[] = {with_first_axes(s, stacked.items[next++], 2, (dim_list){1, &looped}),
                             results.items[i]};
        results.items[i] =
            with_first_axes(s, lw_concat(s, 2, parts, 0), 1, (dim_list){1, &trace.size});
    }
}

/* Either way */

/* Takes the effects that can wait out of the graph, and makes their operands extra outputs. Returns
 * them as a list. So a batch gives one warning, with indices into the whole of it. */
static node *postpone_effects(lw_scope *s, graph *g) {
    node *postponed = NULL, **end = &postponed;
    int64_t output_count = g->output_count;
    for (node *n = g->first, *next; n; n = next) {
        next = n->next;
        if (!(n->primitive->flags & CAN_WAIT)) continue;
        graph_unlink(g, n);
        *end = n;
        end = &n->next;
        output_count += n->operand_count;
    }
    value **outputs = arena_allocate(s, &g->memory, output_count, sizeof(value *));
    if (!outputs) return NULL;
    for (int i = 0; i < g->output_count; i++) outputs[i] = g->outputs[i];
    for (const node *n = postponed; n; n = n->next)
        for (int i = 0; i < n->operand_count; i++) outputs[g->output_count++] = n->operands[i];
    g->outputs = outputs;
    return postponed;
}

/* Where everything is recorded, unrolling would make the graph grow with the batch. */
static void run_in_chunks(lw_scope *s, vmap_trace trace, int64_t chunk_size, array_list outputs) {
    const node *postponed = postpone_effects(s, trace.graph);
    array_list results = list_new(s, trace.graph->output_count);
    bool loops = dim_is_symbolic(trace.size) || trace_for(s, "vmap", 0, NULL);
    if (scope_ok(s)) (loops ? run_as_loop : run_unrolled)(s, trace, chunk_size, results);
    if (!scope_ok(s)) return;
    list_store(s, list_head(results, outputs.count), outputs.items);
    for (lw_array **operands = results.items + outputs.count; postponed;
         postponed = postponed->next) {
        batch_by_broadcasting(s, postponed, operands, NULL);
        operands += postponed->operand_count;
    }
}

void vmap_run(lw_scope *s, vmap_trace trace, int count, lw_array **outputs, int64_t chunk_size) {
    if (!scope_ok(s)) return;
    if (chunk_size == 0 || dim_compare(s, trace.size, DIM_AT_MOST, chunk_size) == YES)
        run_batched(s, trace.graph, trace.batches, outputs);
    else
        run_in_chunks(s, trace, chunk_size, list_view(count, outputs));
}

void vmap_end(lw_scope *s, vmap_trace trace, int count, lw_array **outputs, const int *out_axes,
              int64_t chunk_size) {
    trace_end(s, trace.graph, count, outputs);
    vmap_run(s, trace, count, outputs, chunk_size);
    vmap_place_outputs(s, trace, count, outputs, out_axes);
}
