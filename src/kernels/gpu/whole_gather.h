/* Copying slices out of a table, with a thread for each element. */
#include "kernels/gpu/whole_common.h"

KERNEL_ENTRY(GLOBAL char *table, GLOBAL char *picks, GLOBAL char *result, gather_plan p) {
    int64_t thread = global_id(), item = thread / p.slice_length;
    if (item >= p.item_count) return;
    int64_t slice = wrapped_index(AT(int64_t, picks, walk_offset(p.picks, item)), p.slice_count);
    int64_t offset = 0;
    if (slice >= 0)
        offset = walk_offset(p.tables, item) + walk_offset(p.slices, slice) +
                 walk_offset(p.elements, thread % p.slice_length);
    copy_element(result + p.result + thread * p.size, table + offset, p.size, slice >= 0);
}
