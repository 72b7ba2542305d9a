/* Writing slices into a table, or adding them if this is built for a dtype.
 *
 * `order` is a stable argsort of each item's picks, which brings those of one slice together. One
 * thread does all that they ask of an element, in the order of the list: nothing is atomic, and the
 * bits are the CPU's. A list of one pick needs no order. */
#include "kernels/gpu/whole_arithmetic.h"

typedef struct {
    int64_t pick, slice;
} update;

/* Number i in an item's order. Past either end, the slice is -1. */
static inline update update_at(GLOBAL char *picks, GLOBAL int64_t *order, int64_t item, int64_t i,
                               scatter_plan p) {
    update u = {item * p.list_length, -1};
    if (i < 0 || i == p.list_length) return u;
    if (p.list_length > 1) u.pick += order[u.pick + i];
    u.slice = wrapped_index(AT(int64_t, picks, walk_offset(p.picks, u.pick)), p.slice_count);
    return u;
}

KERNEL_ENTRY(GLOBAL char *picks, GLOBAL int64_t *order, GLOBAL char *updates, GLOBAL char *result,
             scatter_plan p) {
    int64_t thread = global_id(), element = thread % p.slice_length;
    int64_t i = thread / p.slice_length % p.list_length;
    int64_t item = thread / p.slice_length / p.list_length;
    if (item >= p.item_count) return;
    update u = update_at(picks, order, item, i, p);
    int64_t slice = u.slice;
    if (slice < 0) return;
    GLOBAL char *from = updates + walk_offset(p.update_elements, element);
    GLOBAL char *to =
        result + p.result + ((item * p.slice_count + slice) * p.slice_length + element) * p.size;
#ifdef ELEMENT
    if (update_at(picks, order, item, i - 1, p).slice == slice) return;
    scalar sum = AT(scalar, to, 0);
    for (; u.slice == slice; u = update_at(picks, order, item, ++i, p))
        sum = add(sum, AT(scalar, from, walk_offset(p.update_slices, u.pick)));
    AT(scalar, to, 0) = sum;
#else
    if (update_at(picks, order, item, i + 1, p).slice != slice)
        copy_element(to, from + walk_offset(p.update_slices, u.pick), p.size, true);
#endif
}
