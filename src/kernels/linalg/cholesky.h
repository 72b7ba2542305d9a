/* The Cholesky factorisation a = L L^H. Nothing is scaled: no sum exceeds an entry of the diagonal,
 * so a positive definite matrix cannot overflow, and the smallest of those entries matter. */
#ifndef LANEWISE_KERNELS_LINALG_CHOLESKY_H
#define LANEWISE_KERNELS_LINALG_CHOLESKY_H

#include "kernels/linalg/elimination.h"
#include "kernels/linalg/transfer.h"

typedef struct {
    lane_mask finite;
    lane_mask skewed; /* max |a - a^H| > max |a| / 100 */
} hermitian_screening;

/* Entry (i, j), on or below the diagonal, as the lower triangle has it and as the upper one does.
 * A triangle that is not read repeats the other. */
typedef struct {
    element lower, upper;
} mirrored_pair;

static inline mirrored_pair read_mirrored(element_argument a, int n, int triangle, int i, int j) {
    element lower = read_element(a, i * n + j), upper = element_conj(read_element(a, j * n + i));
    if (triangle != TRIANGLE_BOTH) {
        element read = triangle == TRIANGLE_LOWER ? lower : upper;
        lower = upper = i == j ? element_of(element_real(read)) : read;
    }
    mirrored_pair result = {lower, upper};
    return result;
}

/* Fills the lower triangle of `a` with that of the Hermitian matrix that the input stands for. */
static inline hermitian_screening load_hermitian_triangle(matrix a, element_argument from,
                                                          int triangle, stop_signal *stop) {
    int n = a.rows;
    lane_mask finite = mask_all();
    lane size = lane_zero(), gap = lane_zero(), half_way = lane_of(0.5f);
    for (int j = 0; j < n && !should_stop_at(j, stop); j++) {
        for (int i = j; i < n; i++) {
            mirrored_pair x = read_mirrored(from, n, triangle, i, j);
            element mean = element_add_scaled(x.lower, half_way, element_scale(x.upper, half_way));
            finite = mask_and(finite, element_is_finite(mean));
            size = lane_max(size, element_size(x.lower));
            gap = lane_max(gap, element_size(element_sub(x.lower, x.upper)));
            set_entry(a, i, j, i == j ? element_of(element_real(x.lower)) : mean);
        }
    }

    /* Sizes settle it for nearly every matrix. Moduli need a common scale, and a second pass. */
    hermitian_screening found = {finite, lane_less(size, lane_times(200, gap))};
    if (!mask_any(found.skewed)) return found;
    lane level = complex_leveller(complex_of(size, gap));
    lane largest = lane_zero(), skew = lane_zero(); /* both squared */
    for (int j = 0; j < n && !should_stop_at(j, stop); j++) {
        for (int i = j; i < n; i++) {
            mirrored_pair x = read_mirrored(from, n, triangle, i, j);
            element lower = element_scale(x.lower, level), upper = element_scale(x.upper, level);
            largest = lane_max(largest, lane_max(element_square(lower), element_square(upper)));
            skew = lane_max(skew, element_square(element_sub(lower, upper)));
        }
    }
    found.skewed = mask_and(found.skewed, lane_less(largest, lane_times(100 * 100, skew)));
    return found;
}

/* Replaces the lower triangle by L. Returns where every pivot was positive. */
static inline lane_mask factor_cholesky(matrix a, stop_signal *stop) {
    lane_mask definite = mask_all();
    for (int k = 0; k < a.rows && !should_stop(stop); k++) {
        lane pivot = element_real(entry(a, k, k)), root = lane_sqrt(lane_abs(pivot));
        definite = mask_and(definite, lane_is_positive(pivot));
        set_entry(a, k, k, element_of(root));
        for (int i = k + 1; i < a.rows; i++) set_entry(a, i, k, element_div(entry(a, i, k), root));
        for (int j = k + 1; j < a.rows; j++)
            subtract_multiple(tail(column(a, j), j), element_conj(entry(a, j, k)),
                              tail(column(a, k), j));
    }
    return definite;
}

static inline void finish_cholesky(argument_list *io, matrix l, hermitian_screening screened,
                                   lane_mask definite, stop_signal *stop) {
    argument statuses = next_argument(io);
    element_argument factor = next_element_argument(io);
    lane status = status_where(screened.skewed, STATUS_NOT_HERMITIAN, lane_of_int(STATUS_OK));
    lane seal = report(statuses, screened.finite, definite, STATUS_NOT_POSITIVE_DEFINITE, status);
    element zero = sealed_element(element_zero(), seal);
    for (int i = 0, n = l.rows; i < n && !should_stop_at(i, stop); i++) {
        for (int j = 0; j <= i; j++)
            write_element(factor, i * n + j, sealed_element(entry(l, i, j), seal));
        for (int j = i + 1; j < n; j++) write_element(factor, i * n + j, zero);
    }
}

static inline size_t cholesky_scratch_size(lane_problem problem) {
    return matrix_size(problem.n, problem.n) * ELEMENT_PARTS;
}

/* a[n][n] -> status, l[n][n] */
static inline void cholesky(lane_problem problem, argument_list *io, workspace *work) {
    stop_signal *stop = &work->stop;
    matrix a = take_matrix(work, problem.n, problem.n, ELEMENT_PARTS);
    hermitian_screening screened =
        load_hermitian_triangle(a, next_element_argument(io), problem.triangle, stop);
    finish_cholesky(io, a, screened, factor_cholesky(a, stop), stop);
}

#endif
