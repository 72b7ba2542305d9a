/* One pass of a stable merge sort. Each thread has one element, and finds its new place by counting
 * those that go before it, so no thread waits for another. Between passes an element is its key and
 * its first position. */
#include "kernels/gpu/whole_keys.h"

typedef struct {
    uint64_t key;
    int64_t position;
} sort_entry;

static inline int64_t place_in_first_run(GLOBAL char *list, sort_entry own, sort_plan p) {
    int64_t first = own.position / SORT_FIRST_RUN * SORT_FIRST_RUN, place = first;
    for (int64_t i = first; i < least(first + SORT_FIRST_RUN, p.x.length); i++) {
        uint64_t key = key_at(list + i * p.x.stride, p.format);
        place += key < own.key || (key == own.key && i < own.position);
    }
    return place;
}

/* Runs merge in pairs. Of equal keys, those in the first of a pair go first. */
static inline int64_t place_in_merger(GLOBAL sort_entry *list, int64_t i, sort_plan p) {
    int64_t own_run = i / p.run, other = least((own_run ^ 1) * p.run, p.x.length);
    int64_t low = other, high = least(other + p.run, p.x.length);
    uint64_t own = list[i].key;
    bool is_second = own_run & 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (list[middle].key < own || (is_second && list[middle].key == own))
            low = middle + 1;
        else
            high = middle;
    }
    return (is_second ? i - p.run : i) + (low - other);
}

KERNEL_ENTRY(GLOBAL char *x, GLOBAL sort_entry *runs, GLOBAL char *result, sort_plan p) {
    int64_t thread = global_id(), item = thread / p.x.length, i = thread % p.x.length;
    if (item >= p.x.item_count) return;
    GLOBAL char *list = x + walk_offset(p.x.items, item);
    sort_entry own;
    int64_t place = thread - i;
    if (p.run == 0) {
        own.key = key_at(list + i * p.x.stride, p.format);
        own.position = i;
        place += place_in_first_run(list, own, p);
    } else {
        own = runs[thread];
        place += place_in_merger(runs + place, i, p);
    }

    if (!p.is_last)
        ARRAY(sort_entry, result, p.result)[place] = own;
    else if (p.gives_values)
        copy_element(result + p.result + place * p.format.size, list + own.position * p.x.stride,
                     p.format.size, true);
    else
        ARRAY(int64_t, result, p.result)[place] = own.position;
}
