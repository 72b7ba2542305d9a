/* Brings one more axis's indices into the numbers of the slices that are picked. A pick with any
 * index out of range gets the number `beyond`. */
#include "kernels/gpu/whole_common.h"

KERNEL_ENTRY(GLOBAL char *indices, GLOBAL int64_t *numbers, locate_plan p) {
    int64_t pick = global_id();
    if (pick >= p.count) return;
    int64_t index = wrapped_index(AT(int64_t, indices, walk_offset(p.indices, pick)), p.size);
    int64_t outer = p.is_first ? 0 : numbers[pick];
    numbers[pick] = index < 0 || outer == p.beyond ? p.beyond : outer * p.size + index;
}
