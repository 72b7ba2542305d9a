/* One round of the search for the first largest key. Each thread takes every winner_count-th
 * candidate of an item, and passes on the position of the best. */
#include "kernels/gpu/whole_keys.h"

KERNEL_ENTRY(GLOBAL char *x, GLOBAL int64_t *candidates, GLOBAL char *result, find_plan p) {
    int64_t thread = global_id(), item = thread / p.winner_count;
    if (item >= p.x.item_count) return;
    GLOBAL char *list = x + walk_offset(p.x.items, item);
    int64_t count = p.candidate_count ? p.candidate_count : p.x.length, winner = p.x.length;
    uint64_t best = 0;
    for (int64_t i = thread % p.winner_count; i < count; i += p.winner_count) {
        int64_t position = p.candidate_count ? candidates[item * count + i] : i;
        uint64_t key = key_at(list + position * p.x.stride, p.format);
        if (key < best || (key == best && position > winner)) continue;
        best = key;
        winner = position;
    }
    ARRAY(int64_t, result, p.result)[thread] = winner;
}
