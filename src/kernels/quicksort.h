/* Sorting int32 or int64, which the keys of every other dtype become. Each partition moves a range
 * between two buffers. */
#include "kernels/partition.h"

typedef scalar vector __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
enum { WIDTH = VECTOR_BYTES / sizeof(scalar), FEW = 4 * WIDTH };

/* An element's place is the number of smaller ones, and counting those needs no branch. Equal ones
 * share a place, and leave holes after it. */
static inline __attribute__((always_inline)) void place_by_rank(scalar *to, const scalar *from,
                                                                int count, int vectors) {
    scalar own[FEW], places[FEW];
    vector ranks[FEW / WIDTH] = {{0}};
    for (int i = 0; i < vectors * WIDTH; i++) own[i] = i < count ? from[i] : 0;
    for (int j = 0; j < count; j++)
        for (int v = 0; v < vectors; v++) ranks[v] -= from[j] < ((vector *)own)[v];
    for (int v = 0; v < vectors; v++) ((vector *)places)[v] = ranks[v];
    uint64_t filled = 0;
    for (int i = 0; i < count; i++) {
        to[places[i]] = own[i];
        filled |= UINT64_C(1) << places[i];
    }
    for (uint64_t holes = ~filled & UINT64_MAX >> (64 - count); holes; holes &= holes - 1)
        to[__builtin_ctzll(holes)] = to[__builtin_ctzll(holes) - 1];
}

static inline void insert_each(scalar *to, const scalar *from, int count) {
    for (int i = 0; i < count; i++) {
        scalar x = from[i];
        for (int j = 0; j < i; j++) {
            scalar swap = (x ^ to[j]) & -(scalar)(x < to[j]);
            to[j] ^= swap;
            x ^= swap;
        }
        to[i] = x;
    }
}

static void sort_few(scalar *to, const scalar *from, int count) {
    switch (count <= 4 ? 0 : (count + WIDTH - 1) / WIDTH) {
    case 0: insert_each(to, from, count); break;
    case 1: place_by_rank(to, from, count, 1); break;
    case 2: place_by_rank(to, from, count, 2); break;
    case 3: place_by_rank(to, from, count, 3); break;
    default: place_by_rank(to, from, count, 4); break;
    }
}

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
