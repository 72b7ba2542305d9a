#include "transforms/batching.h"

#include "base/checked.h"
#include "devices/cpu/cpu.h"
#include "graph/evaluate.h"
#include "ops/ops.h"

static int batch_rank_of(const node *n, int operand) {
    return n->operands[operand]->rank - core_rank_of(n->primitive, n->attributes, operand);
}

/* The mapped axis becomes the first batch axis of the same primitive. Batch
 * axes align from the right, so a batched operand with too few gets axes of size 1 after its first,
 * and an unbatched one is left as it is. */
void batch_by_broadcasting(lw_scope *s, const node *n, lw_array **operands, lw_array **results) {
    int batch_rank = 0;
    for (int i = 0; i < n->operand_count; i++)
        batch_rank = (int)larger(batch_rank, batch_rank_of(n, i));
    for (int i = 0; i < n->operand_count; i++) {
        int missing = batch_rank - batch_rank_of(n, i);
        if (missing > 0 && is_batched(operands[i], n->operands[i]))
            operands[i] = insert_axes(s, operands[i], 1, missing);
    }
    apply_into(s, n->primitive, n->attributes, n->operand_count, operands, results);
}

static void batch_node(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                       void *unused) {
    (void)unused;
    bool uses_own_rule = false;
    for (int i = 0; n->primitive->batch && i < n->operand_count; i++)
        uses_own_rule |= is_batched(operands[i], n->operands[i]);
    (uses_own_rule ? n->primitive->batch : batch_by_broadcasting)(s, n, operands, results);
}

void run_batched(lw_scope *s, const graph *g, lw_array *const *inputs, lw_array **outputs) {
    graph_interpret(s, g, inputs, outputs, batch_node, NULL, true);
}

/* Chunks */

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

/* Returns what to keep of one chunk's result. A traced piece is kept for joining, as a copy, since
 * a view could keep a larger temporary alive. A concrete one goes straight into the whole result,
 * which the first chunk makes, so that the results are never in memory twice. */
static lw_array *keep_piece(lw_scope *s, lw_array *piece, lw_array *whole, lw_dim start,
                            lw_dim size) {
    if (piece->value) return lw_copy(s, piece);
    if (start == 0) {
        whole = array_new(s, piece->dtype, piece->rank, piece->shape);
        if (scope_ok(s)) whole->shape[0] = size;
        array_allocate(s, whole);
    }
    if (!scope_ok(s) || array_size(piece) == 0) return whole;
    lw_array part = {.dtype = piece->dtype,
                     .rank = piece->rank,
                     .data = whole->data + start * whole->strides[0],
                     .strides = whole->strides,
                     .shape = piece->shape};
    cpu_copy(s, piece, &part);
    return whole;
}

void run_in_chunks(lw_scope *s, graph *g, int64_t size, int64_t chunk_size, lw_array *const *inputs,
                   lw_array **outputs) {
    int wanted = g->output_count;
    const node *postponed = postpone_effects(s, g);
    int64_t chunk_count = divide_up(size, chunk_size);
    if (chunk_count > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE, "vmap: the batch makes too many chunks; raise chunk_size");
    lw_array **sliced = scope_allocate(s, g->input_count, sizeof(lw_array *));
    lw_array **results = scope_allocate(s, g->output_count, sizeof(lw_array *));
    lw_array **pieces = scope_allocate(s, saturating_multiply(g->output_count, chunk_count),
                                       sizeof(lw_array *)); /* [output][chunk] */

    for (int64_t chunk = 0; chunk < chunk_count && scope_ok(s); chunk++) {
        size_t mark = lw_scope_mark(s);
        int64_t start = chunk * chunk_size;
        for (int i = 0; i < g->input_count; i++)
            sliced[i] = slice_axis(s, inputs[i], 0, start, smaller(chunk_size, size - start), 1);
        run_batched(s, g, sliced, results);
        for (int i = 0; i < g->output_count; i++) {
            lw_array **own = &pieces[i * chunk_count];
            if (is_batched(results[i], g->outputs[i]))
                results[i] = keep_piece(s, results[i], own[0], start, size);
            own[chunk] = results[i];
        }
        lw_scope_rewind(s, mark, results, (size_t)g->output_count);
        scope_poll(s);
    }
    if (!scope_ok(s)) return;

    for (int i = 0; i < g->output_count; i++) {
        if (is_batched(results[i], g->outputs[i]) && results[i]->value)
            results[i] = lw_concat(s, (int)chunk_count, &pieces[i * chunk_count], 0);
        if (i < wanted) outputs[i] = results[i];
    }
    for (lw_array **operands = results + wanted; postponed; postponed = postponed->next) {
        batch_node(s, postponed, operands, NULL, NULL);
        operands += postponed->operand_count;
    }
}
