/* Sorting values together with their vectors. */
#ifndef LANEWISE_KERNELS_LINALG_SORT_H
#define LANEWISE_KERNELS_LINALG_SORT_H

#include "kernels/lanes/element.h"

static inline void exchange_where(lane_mask m, vector x, vector y) {
    for (int i = 0; i < x.length; i++) {
        lane from_x = get_real(x, i), from_y = get_real(y, i);
        set_real(x, i, lane_select(m, from_y, from_x));
        set_real(y, i, lane_select(m, from_x, from_y));
    }
}

static inline void exchange_elements_where(lane_mask m, vector x, vector y) {
    exchange_where(m, split(x).re, split(y).re);
    exchange_where(m, split(x).im, split(y).im);
}

/* Whether x comes strictly before y in dictionary order. */
static inline lane_mask precedes(vector x, vector y) {
    int last = x.length - 1;
    lane_mask before = lane_less(get_real(x, last), get_real(y, last));
    for (int i = last - 1; i >= 0; i--) {
        lane a = get_real(x, i), b = get_real(y, i);
        before = mask_or(lane_less(a, b), mask_and(lane_equal(a, b), before));
    }
    return before;
}

static inline void order_columns(matrix keys, matrix a, matrix b, int i, int j) {
    lane_mask misplaced = precedes(column(keys, j), column(keys, i));
    if (LANE_WIDTH == 1 && !mask_any(misplaced)) return;
    exchange_where(misplaced, column(keys, i), column(keys, j));
    exchange_where(misplaced, column(a, i), column(a, j));
    exchange_where(misplaced, column(b, i), column(b, j));
}

/* Sorts the columns of `keys` into dictionary order, and moves those of the real matrices a and b
 * with them. Batcher's merge exchange is a network, whose comparisons are the same for every
 * problem, of about n log^2(n) / 4 comparisons for any n. */
static inline void sort_columns(matrix keys, matrix a, matrix b, stop_signal *stop) {
    int n = keys.columns, top = 0;
    while (2 << top < n) top++;

    /* Counting exponents lets a compiler that knows n unroll all of this. */
    for (int level = top; level >= 0; level--) {
        for (int span = top; span >= level && !should_stop(stop); span--) {
            int bit = 1 << level;
            int gap = span == top ? bit : (2 << span) - bit, side = span == top ? 0 : bit;
            for (int i = 0; i + gap < n; i++)
                if ((i & bit) == side) order_columns(keys, a, b, i, i + gap);
        }
    }
}

#endif
