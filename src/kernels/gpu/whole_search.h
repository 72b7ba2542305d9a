/* Places in sorted lists, by bisection. The probes are the CPU's, so the two agree even on a list
 * that is out of order. */
#include "kernels/gpu/whole_keys.h"

KERNEL_ENTRY(GLOBAL char *sorted, GLOBAL char *values, GLOBAL char *result, search_plan p) {
    int64_t item = global_id(), position = 0;
    if (item >= p.sorted.item_count) return;
    GLOBAL char *list = sorted + walk_offset(p.sorted.items, item);
    uint64_t sought = key_at(values + walk_offset(p.values, item), p.format);
    for (int64_t choices = p.sorted.length + 1; choices > 1; choices -= choices / 2) {
        uint64_t listed = key_at(list + (position + choices / 2 - 1) * p.sorted.stride, p.format);
        if (listed < sought || (p.passes_equals && listed == sought)) position += choices / 2;
    }
    ARRAY(int64_t, result, p.result)[item] = position;
}
