/* QR iterations in lockstep. Each problem works on its own window, the lowest block on its diagonal
 * that has not yet split up, with its own shift. A sweep runs over the union of the windows, and a
 * problem gets identity transformations outside its own. So it takes just the steps that it would
 * take alone.
 *
 * A round scans the off-diagonal entries from the top with note_coupling, asks next_sweep whether
 * any work is left, and sweeps. */
#ifndef LANEWISE_KERNELS_LINALG_LOCKSTEP_H
#define LANEWISE_KERNELS_LINALG_LOCKSTEP_H

#include "kernels/lane_problem.h"
#include "kernels/lanes/view.h"

enum {
    DEFAULT_SWEEPS_PER_ROW = 30,
    DEFAULT_SWEEPS_AT_LEAST = 300,
    /* Each time that a window has stood still for this many sweeps, an entry may be larger by one
     * rounding error of the whole matrix and still be dropped, up to a limit. */
    PATIENCE = 8,
    MOST_ROUNDING_ERRORS = 4
};

/* Rows `low` to `high`, both included. With nothing left to do, high is 0 and low is past the
 * end. */
typedef struct {
    lane low, high;
} window;

typedef struct {
    window now;      /* for the sweep */
    int first, last; /* the union of those */
    window found;    /* by the scan, so far */
    lane block_top;  /* where the block that the scan is in began */

    lane tolerance; /* an entry this small beside its neighbours is negligible */
    lane noise;     /* and so is one this small, whatever they are */
    lane rounding;  /* one rounding error of the largest entry */
    lane stalled;   /* the sweeps since the window last changed */
    int sweeps_left;
} lockstep;

static inline window empty_window(void) {
    window result = {lane_of(REAL_MAX), lane_zero()};
    return result;
}

static inline lane largest_entry(matrix a) {
    lane largest = lane_zero();
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < a.rows; i++) largest = lane_max(largest, lane_abs(real_entry(a, i, j)));
    return largest;
}

/* For an n x n matrix whose largest entry is given. */
static inline lockstep start_lockstep(lane_problem problem, int n, lane largest) {
    int sweeps = DEFAULT_SWEEPS_PER_ROW * n;
    if (sweeps < DEFAULT_SWEEPS_AT_LEAST) sweeps = DEFAULT_SWEEPS_AT_LEAST;

    lockstep s;
    s.first = 0;
    s.last = n > 0 ? n - 1 : 0;
    s.now.low = lane_zero();
    s.now.high = lane_of_int(s.last);
    s.found = empty_window();
    s.block_top = lane_zero();
    s.tolerance = lane_of(problem.tolerance > 0 ? problem.tolerance : REAL_EPSILON);
    s.noise = lane_of(REAL_ROOT_TINY);
    s.rounding = lane_times(REAL_EPSILON, largest);
    s.stalled = lane_zero();
    s.sweeps_left = problem.max_sweeps > 0 ? problem.max_sweeps : sweeps;
    return s;
}

/* For a tridiagonal or bidiagonal matrix with diagonal d and off-diagonal e. */
static inline lockstep start_banded_lockstep(lane_problem problem, vector d, vector e) {
    lane largest = lane_max(largest_entry(as_row(d)), largest_entry(as_row(head(e, d.length - 1))));
    return start_lockstep(problem, d.length, largest);
}

/* Whether the off-diagonal entry of a tridiagonal or bidiagonal matrix still couples the two
 * diagonal entries beside it. Their geometric mean respects the small values of a graded matrix. */
static inline lane_mask couples(const lockstep *s, lane off_diagonal, lane above, lane below) {
    lane bound = lane_mul(lane_square(s->tolerance), lane_abs(lane_mul(above, below)));
    return lane_less(lane_max(bound, lane_square(s->noise)), lane_square(off_diagonal));
}

/* Records whether rows k and k + 1 are coupled, and whether their block, as far as it has been
 * seen, needs a sweep. */
static inline void note_coupling(lockstep *s, int k, lane_mask coupled, lane_mask unfinished) {
    s->found.low = lane_select(unfinished, s->block_top, s->found.low);
    s->found.high = lane_select(unfinished, lane_of_int(k + 1), s->found.high);
    s->block_top = lane_select(coupled, s->block_top, lane_of_int(k + 1));
}

static inline lane_mask has_converged(const lockstep *s) { return lane_is_zero(s->now.high); }

/* Ends a scan. Returns false if every problem has converged, or if the sweeps have run out. */
static inline bool next_sweep(lockstep *s, stop_signal *stop) {
    lane_mask unchanged =
        mask_and(lane_equal(s->found.low, s->now.low), lane_equal(s->found.high, s->now.high));
    s->now = s->found;
    s->found = empty_window();
    s->block_top = lane_zero();
    if (!mask_any(lane_is_positive(s->now.high)) || s->sweeps_left == 0 || should_stop(stop))
        return false;
    s->sweeps_left--;

    /* Rounding errors, or a bulge that underflows, can keep an entry from ever becoming small
     * beside its neighbours. Dropping one that is small beside the whole matrix is still backward
     * stable. */
    s->stalled = lane_keep(mask_but(unchanged, has_converged(s)), lane_add(s->stalled, lane_one()));
    lane impatience =
        lane_min(lane_times((real)1 / PATIENCE, s->stalled), lane_of(MOST_ROUNDING_ERRORS));
    lane relaxed =
        lane_keep(lane_at_most(lane_one(), impatience), lane_mul(impatience, s->rounding));
    s->noise = lane_max(relaxed, lane_of(REAL_ROOT_TINY));

#ifndef KEEPS_INDICES_CONSTANT /* as if beside a problem whose window is the whole matrix */
    while (!mask_any(lane_at_most(lane_of_int(s->last), s->now.high))) s->last--;
    s->first = 0;
    while (!mask_any(lane_at_most(s->now.low, lane_of_int(s->first)))) s->first++;
#endif
    return true;
}

/* What step k of a sweep, the one on rows k and k + 1, is to each problem. */
typedef struct {
    lane_mask starts; /* it brings in the shift */
    lane_mask chases; /* it moves the bulge down */
    lane_mask active; /* either */
} sweep_step;

static inline sweep_step step_at(const lockstep *s, int k) {
    lane here = lane_of_int(k);
    sweep_step result;
    result.starts = lane_equal(s->now.low, here);
    result.chases = mask_and(lane_less(s->now.low, here), lane_less(here, s->now.high));
    result.active = mask_or(result.starts, result.chases);
    return result;
}

#endif
