/* The double-shift QR iteration of Francis, for real Hessenberg matrices. It stops at blocks of
 * 2 x 2, whether their eigenvalues are real or not. */
#ifndef LANEWISE_KERNELS_LINALG_FRANCIS_H
#define LANEWISE_KERNELS_LINALG_FRANCIS_H

#include "kernels/linalg/deflation.h"
#include "kernels/linalg/hyman.h"
#include "kernels/linalg/reflector.h"
#include "kernels/linalg/two_by_two.h"

enum { REFINED_ROWS = 6 }; /* few enough that Hyman's recurrence seldom overflows */

/* Moves the shifts of the chosen problems onto an eigenvalue of the last few rows of their
 * windows. */
static inline complex_lane refine_shifts(const lockstep *s, lane_mask chosen, complex_lane shift,
                                         matrix h, matrix room) {
    window rows = {lane_max(s->now.low, lane_sub(s->now.high, lane_of(REFINED_ROWS - 1))),
                   s->now.high};
    lane reach = lane_times(REFINED_ROWS / REAL_EPSILON, s->rounding);
    complex_lane refined =
        refine_eigenvalue(block(h, 0, 0, s->last + 1, s->last + 1), rows, shift, reach, room);
    return complex_select(chosen, complex_of(refined.re, lane_abs(refined.im)), shift);
}

/* The shifts are the result and its conjugate: the eigenvalues of the last block, or twice the
 * nearer one if they are real. Two exceptional shifts take turns in a window that has long stood
 * still.
 *
 * The usual shifts of a cyclic permutation are equally far from all its eigenvalues, and any push
 * breaks that tie. Those of two like oscillators, weakly coupled, stay between the two or wander
 * about them for hundreds of sweeps. There only a shift that is an eigenvalue already will do. */
static inline complex_lane choose_shifts(const lockstep *s, window_end end, matrix h, matrix room) {
    eigenvalue_pair pair = eigenvalues_2x2(end.a, end.b, end.c, end.d);
    complex_lane shift = complex_of(pair.bottom, pair.imag);
    lane_mask pushed = is_due(s, EXCEPTIONAL_PERIOD);
    if (!RARELY(mask_any(pushed))) return shift;

    shift = push_aside(pushed, shift, end);
    lane_mask refined = is_due(s, 2 * EXCEPTIONAL_PERIOD);
    return mask_any(refined) ? refine_shifts(s, refined, shift, h, room) : shift;
}

/* Where a window starts at row k, sets x to a multiple of the first column of the product
 * (H - shift) (H - conj(shift)). */
static inline void start_bulge(vector x, lane_mask starts, matrix h, int k, complex_lane shift) {
    lane first = lane_sub(real_entry(h, k, k), shift.re);
    lane second = lane_sub(real_entry(h, k + 1, k + 1), shift.re);
    lane lower = real_entry(h, k + 1, k);
    /* One factor of each product is divided by this, so that the result is as large as an entry. */
    lane inverse = lane_reciprocal(lane_add(lane_add(lane_abs(first), shift.im), lane_abs(lower)));
    lower = lane_mul(lower, inverse);

    lane squares =
        lane_fma(first, lane_mul(first, inverse), lane_mul(shift.im, lane_mul(shift.im, inverse)));
    lane entries[3] = {lane_fma(lower, real_entry(h, k, k + 1), squares),
                       lane_mul(lower, lane_add(first, second)),
                       lane_mul(lower, real_entry(h, k + 2, k + 1))};
    for (int i = 0; i < 3; i++) set_real(x, i, lane_select(starts, entries[i], get_real(x, i)));
}

/* A reflector of two or three rows, held in registers. */
typedef struct {
    lane tau, v1, v2;
    int size;
} short_reflector;

/* Reflects the first r.size rows of a. */
static inline void reflect_short(short_reflector r, matrix a) {
    for (int j = 0; j < a.columns; j++) {
        lane x0 = real_entry(a, 0, j), x1 = real_entry(a, 1, j);
        lane x2 = r.size == 3 ? real_entry(a, 2, j) : lane_zero();
        lane sum = lane_fma(r.v1, x1, x0);
        sum = lane_mul(r.tau, r.size == 3 ? lane_fma(r.v2, x2, sum) : sum);
        set_real_entry(a, 0, j, lane_sub(x0, sum));
        set_real_entry(a, 1, j, lane_fnma(r.v1, sum, x1));
        if (r.size == 3) set_real_entry(a, 2, j, lane_fnma(r.v2, sum, x2));
    }
}

/* Step k of a sweep, with x as room for a reflector of its size. Where a window ends before x does,
 * the reflector ends in a zero, and acts just as the shorter one would. */
static inline void francis_step(const lockstep *s, int k, complex_lane shift, matrix h, matrix z,
                                vector x) {
    sweep_step at = step_at(s, k);
    vector bulge = tail(column(h, k > 0 ? k - 1 : 0), k);
    for (int i = 0; i < x.length; i++) set_real(x, i, lane_keep(at.chases, get_real(bulge, i)));
    if (x.length == 3 && mask_any(at.starts)) start_bulge(x, at.starts, h, k, shift);

    lane beta = make_reflector(x);
    short_reflector r = {get_real(x, 0), get_real(x, 1), get_real(x, x.length - 1), x.length};
    for (int i = 0; i < x.length; i++)
        set_real(bulge, i, lane_select(at.chases, i ? lane_zero() : beta, get_real(bulge, i)));

    /* Eigenvalues alone depend on nothing outside the windows. */
    int top = z.rows ? 0 : s->first, right = z.rows ? h.columns - 1 : s->last;
    int bottom = k + 3 < s->last ? k + 3 : s->last;
    reflect_short(r, block(h, k, k, r.size, right - k + 1));
    reflect_short(r, transposed(block(h, top, k, bottom - top + 1, r.size)));
    reflect_short(r, transposed(corner(z, 0, k)));
}

/* Makes h block triangular by an orthogonal similarity, which also multiplies z. If z has no rows,
 * only the blocks on the diagonal are right. `room` has HYMAN_PARTS rows, and as many columns as h.
 * Returns where it converged. */
static inline lane_mask iterate_francis(lane_problem problem, matrix h, matrix z, matrix room,
                                        stop_signal *stop) {
    lockstep s = start_lockstep(problem, h.rows, largest_entry(h));
    vector spare = column(room, 0);
    while (true) {
        window_end end = scan_hessenberg(&s, h, 2);
        if (!next_sweep(&s, stop)) return has_converged(&s);
        complex_lane shift = choose_shifts(&s, end, h, room);
        for (int k = s.first; k < s.last - 1; k++) francis_step(&s, k, shift, h, z, head(spare, 3));
        francis_step(&s, s.last - 1, shift, h, z, head(spare, 2));
    }
}

#endif
