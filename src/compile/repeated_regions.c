/* The same formula on each array of a tree makes many equal regions. They share one, which then
 * stays in cache, and whose plan the CPU can use again. */
#include <string.h>

#include "base/hash_table.h"
#include "compile/fused.h"
#include "compile/passes.h"

static bool slots_match(const slot *a, const slot *b) {
    return a->number == b->number && a->dtype == b->dtype && a->first_row == b->first_row &&
           a->offset == b->offset && a->is_shared == b->is_shared &&
           shape_equal(a->rank, a->shape, b->rank, b->shape);
}

static bool lists_match(int count, slot *const *a, slot *const *b) {
    for (int i = 0; i < count; i++)
        if (!slots_match(a[i], b[i])) return false;
    return true;
}

/* Steps with more to them than an operation are not compared. */
static bool steps_match(const region_step *a, const region_step *b) {
    return (a->kind == STEP_MAP || a->kind == STEP_CONVERT || a->kind == STEP_FOLD) &&
           a->kind == b->kind && a->op == b->op && a->input_count == b->input_count &&
           a->output_count == b->output_count &&
           lists_match(a->input_count + a->output_count, a->slots, b->slots);
}

static bool regions_match(const void *item, const void *key) {
    const region *a = &((const fused_region *)item)->region;
    const region *b = &((const fused_region *)key)->region;
    if (a->input_count != b->input_count || a->output_count != b->output_count ||
        a->slot_count != b->slot_count || !lists_match(a->input_count, a->inputs, b->inputs) ||
        !lists_match(a->output_count, a->outputs, b->outputs))
        return false;
    for (const slot *x = a->slots, *y = b->slots; x; x = x->next, y = y->next)
        if (!slots_match(x, y)) return false;
    const region_step *x = a->steps, *y = b->steps;
    for (; x && y && steps_match(x, y); x = x->next) y = y->next;
    return !x && !y;
}

void share_repeated_regions(lw_scope *s, graph *g) {
    hash_table seen = {0};
    for (node *n = g->first; n && scope_ok(s); n = n->next) {
        if (!is_fused(n)) continue;
        fused_attributes *own = (fused_attributes *)n->attributes; /* this graph's own copy */
        uint64_t hash =
            hash_bytes((uint64_t)own->fused->region.item_bytes, own->steps, strlen(own->steps));
        fused_region *earlier = hash_table_find(&seen, hash, regions_match, own->fused);
        if (earlier)
            own->fused = earlier;
        else if (regions_match(own->fused, own->fused))
            hash_table_add(s, &seen, hash, own->fused);
    }
    hash_table_destroy(&seen);
}
