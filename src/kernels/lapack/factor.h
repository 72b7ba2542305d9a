/* The LU factorisation of one matrix.
 *
 * Up to a few hundred rows, OpenBLAS's getrf spends most of its time outside products. So there a
 * real matrix is done by halves, as the substitutions are, and is kept row by row. */
#ifndef LANEWISE_KERNELS_LAPACK_FACTOR_H
#define LANEWISE_KERNELS_LAPACK_FACTOR_H

#include "kernels/lapack/substitute.h"

enum { FEW_COLUMNS = 4, SMALLEST_FOR_GETRF = 300 };

typedef struct {
    matrix lu;   /* a panel, or a transposed one */
    int *pivots; /* counted from 1 */
    int verdict; /* a status, or HANDED_BACK */
} lu_factors;

static inline void exchange_runs(real *restrict x, real *restrict y, int count) {
    for (int i = 0; i < count; i++) {
        real moved = x[i];
        x[i] = y[i];
        y[i] = moved;
    }
}

/* The first of the largest entries so far. */
typedef struct {
    lane size;
    int row;
} candidate;

static inline candidate consider(candidate best, element x, int row) {
    return RARELY(element_size(x) > best.size) ? (candidate){element_size(x), row} : best;
}

/* Step k, on the `width` columns that follow it. It finds the next pivot in the same pass. */
static inline int eliminate_column(matrix a, int k, int width) {
    element pivot = entry(a, k, k), top[FEW_COLUMNS];
    element reciprocal = element_size(pivot) > 0 ? element_quotient(element_one(), pivot) : pivot;
    candidate best = {0, k + 1};
    for (int j = 0; j < width; j++) top[j] = entry(a, k, k + 1 + j);
    for (int i = k + 1; i < a.rows; i++) {
        vector rest = tail(row(a, i), k + 1);
        element multiplier = element_mul(entry(a, i, k), reciprocal);
        set_entry(a, i, k, multiplier);
        for (int j = 0; j < width; j++)
            set(rest, j, element_fnma(multiplier, top[j], get(rest, j)));
        if (width > 0) best = consider(best, get(rest, 0), i);
    }
    return best.row;
}

static inline void factor_few_columns(matrix a, int *pivots, int begin, int count) {
    candidate best = {0, begin};
    for (int i = begin; i < a.rows; i++) best = consider(best, entry(a, i, begin), i);
#pragma GCC unroll 4 /* so that each width is a constant */
    for (int width = FEW_COLUMNS - 1; width >= 0; width--) {
        if (width >= count) continue;
        int k = begin + count - 1 - width;
        pivots[k] = best.row + 1;
        if (best.row != k)
            exchange_runs(row(a, k).data, row(a, best.row).data, a.columns * ELEMENT_PARTS);
        best.row = eliminate_column(a, k, width);
    }
}

/* Carries the steps from `begin` to `end` over to the next `width` columns. */
static inline void update_columns(matrix a, int begin, int end, int width, stop_signal *stop) {
    int span = end - begin, below = a.rows - end;
    triangle l = {block(a, begin, begin, span, span), .is_lower = true, .has_unit_diagonal = true};
    matrix ut = transposed(block(a, begin, end, span, width));
    substitute_in_blocks(l, ut, stop);
    if (below > 0)
        subtract_product(transposed(block(a, end, end, below, width)),
                         block(a, end, begin, below, span), ut);
}

/* `at` is the transpose. The loop is that of substitute_in_blocks. */
static inline void factor_by_halves(matrix at, int *pivots, stop_signal *stop) {
    matrix a = transposed(at);
    int steps = a.rows < a.columns ? a.rows : a.columns;
    for (int done = 0; done < steps; done += FEW_COLUMNS) {
        int span = done & -done, left = steps - done;
        if (done > 0) update_columns(a, done - span, done, span < left ? span : left, stop);
        factor_few_columns(a, pivots, done, FEW_COLUMNS < left ? FEW_COLUMNS : left);
    }
    if (a.columns > steps) update_columns(a, 0, steps, a.columns - steps, stop);
}

/* OpenBLAS leaves a subnormal pivot where it was, and the factors are then wrong. */
static inline bool has_missed_a_pivot(matrix lu) {
    for (int k = 0; k < lu.rows && k < lu.columns; k++)
        for (int i = k + 1; i < lu.rows && element_size(entry(lu, k, k)) == 0; i++)
            if (element_size(entry(lu, i, k)) > 0) return true;
    return false;
}

static inline bool suits_getrf(int m, int n) {
    return ELEMENT_PARTS == 2 || m >= SMALLEST_FOR_GETRF || n >= SMALLEST_FOR_GETRF;
}

static inline size_t lu_factors_size(int m, int n) {
    return (suits_getrf(m, n) ? panel_size(m, n) : panel_size(n, m)) + room_size(n);
}

static inline lu_factors load_and_factor(element_argument a, int m, int n, workspace *work) {
    bool by_getrf = suits_getrf(m, n);
    matrix stored = by_getrf ? take_panel(work, m, n) : take_panel(work, n, m);
    lu_factors f = {by_getrf ? stored : transposed(stored), take_room(work, n), STATUS_NOT_FINITE};
    if (by_getrf)
        load_panel(stored, a);
    else
        load_matrix(transposed(stored), a, &work->stop);
    if (should_stop(&work->stop) || !is_finite_panel(stored)) return f;
    if (by_getrf)
        LAPACK(getrf, &m, &n, PANEL(stored), f.pivots, &(int){0});
    else
        factor_by_halves(stored, f.pivots, &work->stop);
    /* An entry that overflows spreads down its column, and so to the diagonal if that has one. */
    f.verdict = m >= n || is_finite_panel(stored) ? judge_diagonal(f.lu) : HANDED_BACK;
    if (f.verdict == STATUS_SINGULAR && has_missed_a_pivot(f.lu)) f.verdict = HANDED_BACK;
    return f;
}

#endif
