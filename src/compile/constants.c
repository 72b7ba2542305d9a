#include "compile/passes.h"
#include "devices/devices.h"

typedef struct {
    const device *gpu; /* where it has been read so far */
    bool must_stay;
} readers;

static void note_reader(readers *of, const device *d) {
    of->must_stay |= !d || (of->gpu && of->gpu != d);
    of->gpu = d;
}

void move_constants(lw_scope *s, graph *g) {
    readers *table = scope_allocate(s, g->value_count, sizeof *table);
    if (!table) return;
    for (int i = 0; i < g->output_count; i++) note_reader(&table[g->outputs[i]->number], NULL);
    for (const node *n = g->first; n; n = n->next)
        for (int i = 0; i < n->operand_count; i++)
            note_reader(&table[n->operands[i]->number],
                        n->primitive->lower ? n->results[0].device : NULL);

    for (capture *each = g->captures; each; each = each->next) {
        readers of = table[each->value.number];
        lw_array *x = each->array;
        if (!of.gpu || of.must_stay || x->value || x->device || is_one_number(x)) continue;
        lw_array *moved = device_transfer(s, x, of.gpu);
        if (!scope_ok(s)) return;
        lw_retain(moved);
        lw_release(x);
        each->array = moved;
        each->value.device = of.gpu;
    }
}
