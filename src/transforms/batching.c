#include "transforms/batching.h"

#include "base/checked.h"
#include "graph/evaluate.h"
#include "ops/ops.h"

/* The mapped axis becomes the first batch axis of the same primitive. Batch
 * axes align from the right, so a batched operand with too few gets axes of size 1 after its first,
 * and an unbatched one is left as it is. */
void batch_by_broadcasting(lw_scope *s, const node *n, lw_array **operands, lw_array **results) {
    int batch_rank = 0;
    for (int i = 0; i < n->operand_count; i++)
        batch_rank = (int)larger(batch_rank, operand_batch_rank(n, i));
    for (int i = 0; i < n->operand_count; i++) {
        int missing = batch_rank - operand_batch_rank(n, i);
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
