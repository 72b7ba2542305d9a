#include "transforms/batching.h"

#include "base/checked.h"
#include "graph/evaluate.h"
#include "ops/ops.h"

static int batch_rank_of(const node *n, int operand) {
    return n->operands[operand]->rank - core_rank_of(n->primitive, n->attributes, operand);
}

/* The one batching rule. The mapped axis becomes the first batch axis of the same primitive. Batch
 * axes align from the right, so a batched operand with too few gets axes of size 1 after its first,
 * and an unbatched one is left as it is. */
static void batch_node(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                       void *unused) {
    (void)unused;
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

void run_batched(lw_scope *s, const graph *g, lw_array *const *inputs, lw_array **outputs) {
    graph_interpret(s, g, inputs, outputs, batch_node, NULL);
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
            /* A view could keep a much larger temporary of its chunk alive. */
            if (is_batched(results[i], g->outputs[i])) results[i] = lw_copy(s, results[i]);
            pieces[i * chunk_count + chunk] = results[i];
        }
        lw_scope_rewind(s, mark, results, (size_t)g->output_count);
        scope_poll(s);
    }
    if (!scope_ok(s)) return;

    for (int i = 0; i < g->output_count; i++) {
        if (is_batched(results[i], g->outputs[i]))
            results[i] = lw_concat(s, (int)chunk_count, &pieces[i * chunk_count], 0);
        if (i < wanted) outputs[i] = results[i];
    }
    for (lw_array **operands = results + wanted; postponed; postponed = postponed->next) {
        batch_node(s, postponed, operands, NULL, NULL);
        operands += postponed->operand_count;
    }
}
