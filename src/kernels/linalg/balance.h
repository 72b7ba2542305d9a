/* Exact similarity transformations that make eigenvalues easier to find: a permutation that exposes
 * those that can be read off, and a diagonal scaling by powers of two. */
#ifndef LANEWISE_KERNELS_LINALG_BALANCE_H
#define LANEWISE_KERNELS_LINALG_BALANCE_H

#include "kernels/linalg/scaling.h"
#include "kernels/linalg/sort.h"

/* Mirrors a square matrix in its antidiagonal. Its first columns become its last rows. */
static inline matrix flipped(matrix a) {
    int last = a.rows - 1;
    matrix result = {block(a, last, last, 0, 0).data, a.rows, a.rows, -a.column_stride,
                     -a.row_stride};
    return result;
}

/* Those of the candidates in which row i is zero up to column `last`, but for its diagonal
 * entry. */
static inline lane_mask is_isolated(matrix a, int i, int last, lane_mask candidates) {
    for (int j = 0; j <= last && mask_any(candidates); j++)
        if (j != i) candidates = mask_and(candidates, lane_is_zero(element_size(entry(a, i, j))));
    return candidates;
}

/* Moves isolated rows to the bottom for as long as there are any, leaving the first `settled` rows
 * where they are. `origin` is permuted along. Returns how many rows it isolated. */
static inline lane sink_isolated_rows(matrix a, vector origin, lane settled, stop_signal *stop) {
    lane count = lane_zero();
    lane_mask searching = mask_all();
    for (int last = a.rows - 1; last > 0 && mask_any(searching) && !should_stop(stop); last--) {
        lane_mask found = mask_none();
        for (int i = last; i >= 0; i--) {
            lane_mask movable = mask_and(searching, lane_at_most(settled, lane_of_int(i)));
            lane_mask isolated = is_isolated(a, i, last, mask_but(movable, found));
            if (!mask_any(isolated)) continue;
            exchange_elements_where(isolated, row(a, i), row(a, last));
            exchange_elements_where(isolated, column(a, i), column(a, last));
            exchange_where(isolated, head(tail(origin, i), 1), tail(origin, last));
            found = mask_or(found, isolated);
        }
        searching = found;
        count = lane_add(count, lane_keep(found, lane_one()));
    }
    return count;
}

/* Permutes rows and columns alike, so that as much as possible of each end of the matrix is upper
 * triangular. Those eigenvalues then come out exact. Row i was row origin[i] before. */
static inline void isolate_eigenvalues(matrix a, vector origin, stop_signal *stop) {
    int n = a.rows;
    for (int i = 0; i < n; i++) set_real(origin, i, lane_of_int(i));
    lane settled = lane_zero();
    for (int side = 0; side < 2 && n > 1; side++) {
        settled = sink_isolated_rows(a, origin, settled, stop);
        a = flipped(a);
        origin = reversed(origin);
    }
}

/* Puts the rows of two real matrices back in the order that isolate_eigenvalues found. */
static inline void undo_isolation(vector origin, matrix a, matrix b, stop_signal *stop) {
    lane_mask moved = mask_none();
    for (int i = 0; i < origin.length; i++)
        moved = mask_or(moved, lane_less(get_real(origin, i), lane_of_int(i)));
    if (mask_any(moved)) sort_columns(as_row(origin), transposed(a), transposed(b), stop);
}

enum { MOST_BALANCING_PASSES = 100 };

/* Scales column i up and row i down by the power of two that best evens out their 1-norms, if that
 * gains a twentieth. Both norms include the diagonal entry, so that a nearly triangular matrix is
 * not scaled without end, at the cost of its eigenvectors. Returns whether any problem changed. */
static inline bool balance_index(matrix a, vector weights, int i) {
    lane down = lane_zero(), across = lane_zero();
    for (int j = 0; j < a.rows; j++) {
        if (j == i) continue;
        down = lane_add(down, element_size(entry(a, j, i)));
        across = lane_add(across, element_size(entry(a, i, j)));
    }
    lane_mask linked = lane_is_positive(lane_min(down, across));
    element diagonal = entry(a, i, i);
    down = lane_add(down, element_size(diagonal));
    across = lane_add(across, element_size(diagonal));
    lane_mask uneven = lane_less(lane_times(2, lane_min(down, across)), lane_max(down, across));
    if (!mask_any(mask_and(linked, uneven))) return false;

    lane ratio = lane_clamp(lane_div(across, down), REAL_SMALL, REAL_LARGE);
    lane factor = lane_binade(lane_sqrt(lane_times(2, ratio))), inverse = lane_reciprocal(factor);
    lane weight = lane_mul(get_real(weights, i), factor);
    lane_mask gains = lane_less(lane_fma(down, factor, lane_mul(across, inverse)),
                                lane_times(0.95f, lane_add(down, across)));
    lane_mask in_range = lane_equal(weight, lane_clamp(weight, REAL_SMALL, REAL_LARGE));
    lane_mask changes = mask_and(mask_and(linked, uneven), mask_and(gains, in_range));
    if (!mask_any(changes)) return false;

    set_entry(a, i, i, element_zero());
    scale(column(a, i), lane_select(changes, factor, lane_one()));
    scale(row(a, i), lane_select(changes, inverse, lane_one()));
    set_entry(a, i, i, diagonal);
    set_real(weights, i, lane_select(changes, weight, get_real(weights, i)));
    return true;
}

/* a <- W^-1 a W, and the diagonal matrix W multiplies `weights`. A problem that one pass leaves
 * alone is left alone by the passes that its neighbours still need. */
static inline void balance(matrix a, vector weights, stop_signal *stop) {
    bool changed = true;
    for (int pass = 0; changed && pass < MOST_BALANCING_PASSES && !should_stop(stop); pass++) {
        changed = false;
        for (int i = 0; i < a.rows; i++) changed |= balance_index(a, weights, i);
    }
}

/* How a matrix was prepared: a = unit balanced_unit P W b W^-1 P^T, where b is what it became. The
 * product of the two units might not be representable. */
typedef struct {
    vector origin, weights; /* of P and of W */
    lane_mask finite;
    lane unit, balanced_unit;
} preparation;

/* Screens, permutes, balances if asked to, and scales to the working size. Takes 2 n of scratch. */
static inline preparation prepare_eigenproblem(matrix a, bool balanced, workspace *work) {
    preparation p;
    p.origin = take_vector(work, a.rows, 1);
    p.weights = take_vector(work, a.rows, 1);
    /* Balancing may need the smallest entries, so it works at the top of the range. */
    scaling scaled = screen_and_scale(a, balanced ? REAL_LARGE : WORKING_SIZE);
    p.finite = scaled.finite;
    p.unit = scaled.unit;
    p.balanced_unit = lane_one();
    isolate_eigenvalues(a, p.origin, &work->stop);
    for (int i = 0; i < a.rows; i++) set_real(p.weights, i, lane_one());
    if (!balanced) return p;
    balance(a, p.weights, &work->stop);
    if (!should_stop(&work->stop)) p.balanced_unit = screen_and_scale(a, WORKING_SIZE).unit;
    return p;
}

#endif
