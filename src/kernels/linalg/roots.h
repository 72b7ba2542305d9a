/* The roots of polynomials, by the Ehrlich-Aberth iteration.
 *
 * That makes each estimate the root of a nearby polynomial, but each of a different one. In a
 * cluster their errors are then unrelated, and even their mean is wrong. So ill-conditioned roots
 * are divided out one at a time, and those that remain settle again on the quotient. Together they
 * are then the roots of a single nearby polynomial. */
#ifndef LANEWISE_KERNELS_LINALG_ROOTS_H
#define LANEWISE_KERNELS_LINALG_ROOTS_H

#include "kernels/linalg/aberth.h"
#include "kernels/linalg/roots_scaling.h"
#include "kernels/linalg/sort.h"
#include "kernels/linalg/transfer.h"

static inline lane count_leading_zeros(vector x) {
    lane count = lane_zero();
    lane_mask all_zero = mask_all();
    for (int k = 0; k < x.length && mask_any(all_zero); k++) {
        all_zero = mask_and(all_zero, lane_is_zero(element_size(get(x, k))));
        count = lane_add(count, lane_keep(all_zero, lane_one()));
    }
    return count;
}

/* Where `wanted`, takes away the estimate that is nearest to a root, and puts the root in that
 * place of `found`. */
static inline void accept_root(complex_vector found, estimates e, complex_lane root,
                               lane_mask wanted) {
    int n = e.states.length;
    lane nearest = lane_of(INFINITY), place = lane_of(-1);
    for (int j = 0; j < n; j++) {
        complex_lane gap = complex_sub(get_complex(e.z, j), root);
        lane distance = lane_add(lane_abs(gap.re), lane_abs(gap.im));
        lane_mask nearer = mask_and(wanted, lane_less(distance, nearest));
        nearest = lane_select(nearer, distance, nearest);
        place = lane_select(nearer, lane_of_int(j), place);
    }
    for (int j = 0; j < n; j++) {
        lane_mask here = lane_equal(place, lane_of_int(j));
        set_complex(found, j, complex_select(here, root, get_complex(found, j)));
        set_real(e.z.re, j, lane_select(here, lane_of(NAN), get_real(e.z.re, j)));
        set_real(e.states, j, lane_select(here, lane_of(SETTLED), get_real(e.states, j)));
    }
}

/* Whether dividing a real polynomial by z and its conjugate leaves a smaller remainder than
 * dividing it by the real part of z. The first remainder is the line through p(z) and its
 * conjugate. */
static inline lane_mask is_one_of_pair(polynomial p, complex_lane z) {
    complex_lane at_z = evaluate(p, z).value;
    lane on_axis = lane_abs(evaluate(p, complex_of(z.re, lane_zero())).value.re);
    lane height = lane_div(lane_abs(z.im), complex_size(z));
    lane remainder = lane_fma(lane_abs(at_z.re), height, lane_abs(at_z.im));
    return lane_less(remainder, lane_mul(on_axis, height));
}

/* Divides out the first doubtful root of each candidate that has one, and sets its other doubtful
 * ones moving. A real polynomial stays real. Returns whether there was any such root. */
static inline bool deflate_doubtful(complex_vector found, estimates e, polynomial *p,
                                    lane_mask candidates, matrix room) {
    complex_lane root = complex_of(lane_one(), lane_zero());
    lane_mask divides = mask_none();
    for (int j = e.states.length - 1; j >= 0; j--) {
        lane_mask doubtful = mask_and(candidates, lane_is_negative(get_real(e.states, j)));
        root = complex_select(doubtful, get_complex(e.z, j), root);
        set_real(e.states, j, lane_keep(doubtful, lane_of(MOVING)));
        divides = mask_or(divides, doubtful);
    }
    if (!mask_any(divides)) return false;
    lane_mask is_pair =
        ELEMENT_PARTS == 1 ? mask_and(divides, is_one_of_pair(*p, root)) : mask_none();
    if (ELEMENT_PARTS == 1) root.im = lane_keep(is_pair, root.im);

    complex_vector c = complex_vector_of(row(room, DIVISION_ROOM), row(room, DIVISION_ROOM + 1));
    for (int k = 0; k < c.re.length; k++) set_complex(c, k, element_as_complex(get(p->falling, k)));
    while (mask_any(divides)) {
        accept_root(found, e, root, divides);
        divide_by_root(c, root, divides, room);
        p->degree = lane_sub(p->degree, lane_keep(divides, lane_one()));
        root = complex_conj(root);
        divides = is_pair;
        is_pair = mask_none();
    }
    for (int k = 0; k < c.re.length; k++) set(p->falling, k, element_of_complex(get_complex(c, k)));
    return true;
}

/* Accepts the settled estimates, which are much further from each other than from their roots. So
 * for a real polynomial, the one that is nearest to the conjugate of z is its partner, or is z. */
static inline void accept_settled(complex_vector found, estimates e, stop_signal *stop) {
    int n = e.states.length;
    for (int i = 0; i < n && !should_stop_at(i, stop); i++) {
        complex_lane z = get_complex(e.z, i);
        if (ELEMENT_PARTS == 1) {
            lane nearest = lane_times(2, lane_abs(z.im)), partner = lane_of(-1);
            for (int j = i + 1; j < n; j++) {
                complex_lane gap = complex_sub(get_complex(e.z, j), complex_conj(z));
                lane distance = lane_add(lane_abs(gap.re), lane_abs(gap.im));
                partner = lane_select(lane_less(distance, nearest), lane_of_int(j), partner);
                nearest = lane_select(lane_less(distance, nearest), distance, nearest);
            }
            z.im = lane_keep(lane_is_positive(partner), z.im);
            for (int j = i + 1; j < n; j++) {
                lane_mask here = lane_equal(partner, lane_of_int(j));
                set_complex(found, j, complex_select(here, complex_conj(z), get_complex(found, j)));
                set_real(e.z.re, j, lane_select(here, lane_of(NAN), get_real(e.z.re, j)));
            }
        }
        set_complex(found, i, complex_select(lane_is_finite(z.re), z, get_complex(found, i)));
    }
}

/* The rows of the matrix by which roots are sorted. */
enum { ROOT_CLUSTER, ROOT_IMAGINARY, ROOT_REAL, ROOT_KEYS };

/* Sorts by real part, then by imaginary part. Neighbouring real parts count as equal if they are
 * within 32 n eps times the larger of the two roots. */
static inline void sort_roots(matrix keys, stop_signal *stop) {
    int n = keys.columns;
    complex_vector z = complex_vector_of(row(keys, ROOT_REAL), row(keys, ROOT_IMAGINARY));
    vector clusters = row(keys, ROOT_CLUSTER);
    for (int j = 0; j < n; j++) set_real(clusters, j, get_real(z.re, j));
    for (int pass = 0; pass < 2; pass++) {
        sort_columns(keys, no_rows(keys), no_rows(keys), stop);
        lane_mask misplaced = mask_none();
        lane before = lane_zero();
        for (int j = 0; j < n && pass == 0; j++) {
            complex_lane own = get_complex(z, j);
            lane modulus = complex_abs(own);
            if (j > 0) {
                complex_lane step = complex_sub(own, get_complex(z, j - 1));
                lane width = lane_times(32 * REAL_EPSILON * (real)n, lane_max(before, modulus));
                lane_mask tied = mask_and(lane_at_most(step.re, width), lane_is_finite(own.re));
                misplaced = mask_or(misplaced, mask_and(tied, lane_is_negative(step.im)));
                set_real(clusters, j, lane_select(tied, get_real(clusters, j - 1), own.re));
            }
            before = modulus;
        }
        if (!mask_any(misplaced)) break;
    }
}

enum { ROOTS_ROOM = DIVISION_ROOM + 2 };

static inline size_t roots_scratch_size(lane_problem problem) {
    size_t n = (size_t)problem.n;
    return 2 * (n + 1) * ELEMENT_PARTS + 3 * n + matrix_size(ROOT_KEYS, problem.n) +
           matrix_size(ROOTS_ROOM, problem.n + 1);
}

/* c[m], highest power first -> status, complex z[n]. Either m = n + 1, or both are 0. */
static inline void roots(lane_problem problem, argument_list *io, workspace *work) {
    element_argument input = next_element_argument(io);
    argument status = next_argument(io);
    complex_argument output = next_complex_argument(io);
    int n = problem.n, sweeps = problem.max_sweeps > 0 ? problem.max_sweeps : 200 + 2 * n;
    stop_signal *stop = &work->stop;
    polynomial p;
    p.falling = take_vector(work, n + 1, ELEMENT_PARTS);
    p.rising = take_vector(work, n + 1, ELEMENT_PARTS);
    estimates e;
    e.z.re = take_vector(work, n, 1);
    e.z.im = take_vector(work, n, 1);
    e.states = take_vector(work, n, 1);
    matrix keys = take_matrix(work, ROOT_KEYS, n, 1),
           room = take_matrix(work, ROOTS_ROOM, n + 1, 1);
    complex_vector found = complex_vector_of(row(keys, ROOT_REAL), row(keys, ROOT_IMAGINARY));

    for (int k = 0; k <= n; k++)
        set(p.falling, k, k < problem.m ? read_element(input, k) : element_zero());
    lane missing = count_leading_zeros(p.falling), zeros = count_leading_zeros(reversed(p.falling));
    lane_mask all_zero = lane_less(lane_of_int(n), missing);
    shift_entries(p.falling, zeros);
    p.degree = lane_max(lane_sub(lane_of_int(n), lane_add(missing, zeros)), lane_zero());
    scaling variable = scale_variable(p);
    lane_mask finite =
        mask_and(variable.finite, screen_and_scale(as_row(p.falling), COEFFICIENT_SIZE).finite);
    p.degree = lane_keep(finite, p.degree);
    /* A missing root is infinite until it has been sorted. */
    for (int k = 0; k < n; k++) {
        lane mark = lane_keep(lane_less(lane_of_int(k), missing), lane_of(INFINITY));
        set_complex(found, k, complex_of(mark, lane_zero()));
    }

    finite = mask_and(finite, start_estimates(e, p, row(room, 0), stop));
    lane_mask converged = mask_all();
    while (!should_stop(stop)) {
        fill_rising(p);
        converged = mask_and(converged, settle_estimates(e, p, sweeps, stop));
        if (!deflate_doubtful(found, e, &p, converged, room)) break;
        screen_and_scale(as_row(p.falling), COEFFICIENT_SIZE);
    }
    accept_settled(found, e, stop);
    sort_roots(keys, stop);
    for (int k = 0; k < n; k++) {
        complex_lane z = complex_scale(get_complex(found, k), variable.unit);
        lane_mask exists = lane_is_finite(get_real(found.re, k));
        finite = mask_but(finite, mask_but(exists, lane_is_finite(complex_size(z))));
        set_complex(found, k, z);
    }

    lane failure = status_where(all_zero, STATUS_SINGULAR, lane_of_int(STATUS_OK));
    lane seal = report(status, finite, converged, STATUS_NO_CONVERGENCE, failure);
    for (int k = 0; k < n; k++) {
        complex_lane z = complex_add(get_complex(found, k), complex_of(seal, seal));
        lane_mask exists = lane_is_finite(z.re);
        write_real(output.re, k, lane_select(exists, z.re, lane_of(NAN)));
        write_real(output.im, k, lane_select(exists, z.im, lane_of(NAN)));
    }
}

#endif
