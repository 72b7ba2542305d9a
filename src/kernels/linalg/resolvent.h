/* What the derivatives of eig fall back on where the eigenvectors are nearly dependent: solving
 * with w I - A through the complex Schur form, where w is an eigenvalue. Most groups need none of
 * it, so each of the two jobs first looks whether it can do without the Schur form. */
#ifndef LANEWISE_KERNELS_LINALG_RESOLVENT_H
#define LANEWISE_KERNELS_LINALG_RESOLVENT_H

#include "kernels/linalg/balance.h"
#include "kernels/linalg/schur_form.h"

/* A = unit balanced_unit basis t dual^T, where dual^T is the inverse of the basis. */
typedef struct {
    matrix basis, t, dual;
    lane unit, balanced_unit;
    lane_mask exists;
    vector x, spare;
} resolvent;

static inline size_t resolvent_scratch_size(int n) {
    return (matrix_size(n, n) + 2 * (size_t)n) * ELEMENT_PARTS;
}

/* From the Schur form of the prepared matrix. The basis takes the place of z. */
static inline resolvent make_resolvent(matrix t, matrix z, preparation p, lane_mask converged,
                                       workspace *work) {
    int n = t.rows;
    resolvent r;
    r.basis = z;
    r.t = t;
    r.dual = take_matrix(work, n, n, ELEMENT_PARTS);
    r.unit = p.unit;
    r.balanced_unit = p.balanced_unit;
    r.exists = mask_and(p.finite, converged);
    r.x = take_vector(work, n, ELEMENT_PARTS);
    r.spare = take_vector(work, n, ELEMENT_PARTS);
    for (int i = 0; i < n && !should_stop_at(i, &work->stop); i++) {
        lane weight = get_real(p.weights, i), inverse = lane_reciprocal(weight);
        for (int k = 0; k < n; k++)
            set_entry(r.dual, i, k, element_scale(element_conj(entry(z, i, k)), inverse));
        scale(row(z, i), weight);
        set_real(r.spare, i, get_real(p.origin, i));
    }
    for (int turn = 0; turn < 2; turn++) {
        complex_matrix parts = split_matrix(turn ? r.dual : z);
        undo_isolation(turn ? r.spare : p.origin, parts.re, parts.im, &work->stop);
    }
    return r;
}

/* The resolvent of A^T. Taking the bases in reverse order keeps t upper triangular. */
static inline resolvent transposed_resolvent(resolvent r) {
    matrix basis = corner(r.dual, 0, r.t.rows - 1), dual = corner(r.basis, 0, r.t.rows - 1);
    basis.column_stride = dual.column_stride = -r.basis.column_stride;
    basis.columns = dual.columns = r.t.rows;
    r.basis = basis;
    r.dual = dual;
    r.t = flipped(r.t);
    return r;
}

/* y <- a x */
static inline void multiply_vector(vector y, matrix a, vector x) {
    for (int i = 0; i < a.rows; i++) {
        element sum = element_zero();
        for (int k = 0; k < a.columns; k++) sum = element_fma(entry(a, i, k), get(x, k), sum);
        set(y, i, sum);
    }
}

static inline element in_working_units(resolvent r, element a) {
    return element_div(element_div(a, r.unit), r.balanced_unit);
}

/* x <- unit balanced_unit (shift I - A)^-1 x. No divisor is less than a rounding error of t. */
static inline void resolve(resolvent r, element shift) {
    shift = in_working_units(r, shift);
    lane least = lane_of(REAL_EPSILON * WORKING_SIZE);
    vector y = r.spare;
    multiply_vector(y, transposed(r.dual), r.x);
    for (int k = r.t.rows - 1; k >= 0; k--) {
        element gap = element_sub(shift, entry(r.t, k, k));
        gap = element_select(lane_less(element_size(gap), least), element_of(least), gap);
        element component = element_mul(get(y, k), element_reciprocal(gap));
        set(y, k, component);
        for (int i = 0; i < k; i++) set(y, i, element_fma(entry(r.t, i, k), component, get(y, i)));
    }
    multiply_vector(r.x, r.basis, y);
}

static inline lane_mask element_is_zero(element a) {
    return mask_and(lane_is_zero(a.re), lane_is_zero(a.im));
}

/* w[n], c[n][n] -> y[n][n], where (w[j] I - A) y[:][j] = c[:][j]. A column of zeros gives zeros. */
typedef struct {
    element_argument w, c, y;
} shifted_systems;

static inline shifted_systems shifted_systems_of(argument_list io) {
    shifted_systems systems;
    systems.w = next_element_argument(&io);
    systems.c = next_element_argument(&io);
    systems.y = next_element_argument(&io);
    return systems;
}

/* Sets y to zero, and returns whether that is wrong for any problem. */
static inline bool begin_shifted_systems(shifted_systems systems, int n, stop_signal *stop) {
    lane_mask zero = mask_all();
    for (int i = 0; i < n && !should_stop_at(i, stop); i++) {
        for (int e = i * n; e < (i + 1) * n; e++) {
            zero = mask_and(zero, element_is_zero(read_element(systems.c, e)));
            write_element(systems.y, e, element_zero());
        }
    }
    return mask_any(mask_not(zero));
}

static inline void solve_shifted_systems(shifted_systems systems, resolvent r, stop_signal *stop) {
    int n = r.t.rows;
    lane seal = lane_select(r.exists, lane_zero(), lane_of(NAN));
    for (int j = 0; j < n && !should_stop(stop); j++) {
        lane_mask zero = mask_all();
        for (int i = 0; i < n; i++) {
            set(r.x, i, read_element(systems.c, i * n + j));
            zero = mask_and(zero, element_is_zero(get(r.x, i)));
        }
        resolve(r, read_element(systems.w, j));
        for (int i = 0; i < n; i++) {
            element y = element_add(in_working_units(r, get(r.x, i)), complex_of(seal, seal));
            y = element_select(zero, element_zero(), element_unify_nan(y));
            write_element(systems.y, i * n + j, y);
        }
    }
}

#endif
