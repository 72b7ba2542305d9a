/* What the real and the complex QR iterations on a Hessenberg matrix share: finding where it has
 * split, and when it is stuck. */
#ifndef LANEWISE_KERNELS_LINALG_DEFLATION_H
#define LANEWISE_KERNELS_LINALG_DEFLATION_H

#include "kernels/lanes/element.h"
#include "kernels/linalg/lockstep.h"

enum { EXCEPTIONAL_PERIOD = 10 }; /* the sweeps from one exceptional shift to the next */

/* Whether entry (k + 1, k) can be dropped. It must be small beside the diagonal, and, after Ahues
 * and Tisseur, so must the amount by which dropping it moves the eigenvalue below it. */
static inline lane_mask is_negligible(const lockstep *s, matrix h, int k) {
    element above = entry(h, k, k), below = entry(h, k + 1, k + 1);
    lane lower = element_size(entry(h, k + 1, k)), upper = element_size(entry(h, k, k + 1));
    lane nearby = lane_mul(s->tolerance, lane_add(element_size(above), element_size(below)));
    lane gap = element_size(element_sub(above, below));
    lane harmless = lane_mul(s->tolerance, lane_mul(element_size(below), gap));
    lane_mask small =
        mask_and(lane_at_most(lower, nearby), lane_at_most(lane_mul(lower, upper), harmless));
    return mask_or(small, lane_at_most(lower, s->noise));
}

/* The last 2 x 2 block of a window, and the size of the subdiagonal entry that leads to it. */
typedef struct {
    element a, b, c, d;
    lane before;
} window_end;

/* Zeroes what is negligible, and finds the windows. A block of `finished_rows`, which is 1 or 2,
 * needs no sweep. */
static inline window_end scan_hessenberg(lockstep *s, matrix h, int finished_rows) {
    window_end end = {element_zero(), element_zero(), element_zero(), element_zero(), lane_zero()};
    lane_mask was_coupled = mask_none();
    lane before = lane_zero();
    for (int k = 0; k < s->last; k++) {
        /* A finished block is not looked at again, however far the neighbours make the scan go. */
        lane_mask open = lane_less(lane_of_int(k), s->now.high);
        lane_mask negligible = mask_and(open, is_negligible(s, h, k));
        element lower = element_select(negligible, element_zero(), entry(h, k + 1, k));
        set_entry(h, k + 1, k, lower);

        lane_mask coupled = mask_but(open, negligible);
        lane_mask unfinished = finished_rows == 1 ? coupled : mask_and(coupled, was_coupled);
        note_coupling(s, k, coupled, unfinished);
        end.a = element_select(unfinished, entry(h, k, k), end.a);
        end.b = element_select(unfinished, entry(h, k, k + 1), end.b);
        end.c = element_select(unfinished, lower, end.c);
        end.d = element_select(unfinished, entry(h, k + 1, k + 1), end.d);
        end.before = lane_select(unfinished, before, end.before);
        was_coupled = coupled;
        before = element_size(lower);
    }
    return end;
}

/* Where a window has stood still for a whole number of periods. */
static inline lane_mask is_due(const lockstep *s, int period) {
    lane_mask due = mask_none();
    for (int sweeps = period; RARELY(mask_any(lane_at_most(lane_of_int(sweeps), s->stalled)));
         sweeps += period)
        due = mask_or(due, lane_equal(lane_of_int(sweeps), s->stalled));
    return due;
}

/* The exceptional shift: the usual one, moved by about as much as still couples the last rows. */
static inline complex_lane push_aside(lane_mask chosen, complex_lane shift, window_end end) {
    lane push = lane_keep(chosen, lane_add(element_size(end.c), end.before));
    return complex_add_scaled(complex_of(lane_of(0.75f), lane_of(0.6875f)), push, shift);
}

#endif
