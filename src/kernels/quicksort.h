/* Sorting int32 or int64, which the keys of every other dtype become. Each partition moves a range
 * between two buffers. */
#include "kernels/partition.h"

/* Either one defines sort_few, for up to FEW keys. */
#ifdef ISA_AVX512
#    include "kernels/sorting_network.h"
#else
#    include "kernels/sorting_by_rank.h"
#endif

static inline scalar median(scalar a, scalar b, scalar c) {
    return scalar_maximum(scalar_minimum(a, b), scalar_minimum(scalar_maximum(a, b), c));
}

static scalar sampled_pivot(const scalar *x, int64_t count) {
    int64_t step = count / 9;
    scalar medians[3];
    for (int i = 0; i < 3; i++, x += 3 * step) medians[i] = median(x[0], x[step], x[2 * step]);
    return median(medians[0], medians[1], medians[2]);
}

static scalar middle_of_span(const scalar *x, int64_t count) {
    scalar low = x[0], high = x[0];
    for (int64_t i = 1; i < count; i++) {
        low = scalar_minimum(low, x[i]);
        high = scalar_maximum(high, x[i]);
    }
    return (scalar)((wrapping)high - ((wrapping)high - (wrapping)low) / 2);
}

/* After too many uneven splits it halves the span of values instead, which no input can prolong
 * beyond the number of bits. */
static void split(sort_range *range, sort_range *rest) {
    scalar *from = range->keys, *to = range->spare;
    int64_t count = range->count;
    scalar pivot =
        range->uneven_splits < 24 ? sampled_pivot(from, count) : middle_of_span(from, count);
    int64_t below = partition(to, from, count, pivot);
    bool is_least = below == 0; /* then its equals are set apart, and need no more sorting */
    if (is_least) below = pivot == LARGEST_KEY ? count : partition(to, from, count, pivot + 1);
    int uneven = range->uneven_splits + (below < count / 8 || count - below < count / 8);
    *rest = (sort_range){(scalar *)range->result + below, to + below, from + below, count - below,
                         uneven};
    *range = (sort_range){range->result, to, from, is_least ? 0 : below, uneven};
    for (int64_t i = 0; is_least && i < below; i++) ((scalar *)range->result)[i] = pivot;
}

/* It recurses into the shorter side only. */
static void quicksort(const sort_range *whole) {
    sort_range range = *whole;
    while (range.count > FEW) {
        sort_range rest;
        split(&range, &rest);
        bool is_shorter = range.count < rest.count;
        quicksort(is_shorter ? &range : &rest);
        range = is_shorter ? rest : range;
    }
    sort_few(range.result, range.keys, (int)range.count);
}
