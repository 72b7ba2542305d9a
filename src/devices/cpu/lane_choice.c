#include "devices/cpu/lane_choice.h"

#include <math.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/lapack/provider.h"
#include "devices/cpu/lane_cost.h"
#include "lanewise/runtime.h"

enum {
    LONGEST_INDEPENDENT_SIDE = 256, /* of a matrix whose other side is that small */
    LARGEST_GROUP_BYTES = 64 << 20,
    WAKING_THREADS = 30 * MICROSECOND,
    SLOW_SIZE = 48
};

extern const lane_table lapack_float32, lapack_float64, lapack_complex64, lapack_complex128;

static const lane_table *const lapack_tables[DTYPE_COUNT] = {[LW_FLOAT32] = &lapack_float32,
                                                             [LW_FLOAT64] = &lapack_float64,
                                                             [LW_COMPLEX64] = &lapack_complex64,
                                                             [LW_COMPLEX128] = &lapack_complex128};

/* LAPACK rounds differently, so it gets no matrix whose bits are promised not to depend on the
 * batch. And it cannot count sweeps. */
static bool allows_lapack(const region_step *lanes) {
    const lane_problem *problem = lanes->problem;
    bool has_right_sides = lanes->kernel == LANE_SOLVE || lanes->kernel == LANE_SUBSTITUTE;
    int rows = problem->m, columns = has_right_sides ? problem->m : problem->n;
    bool is_independent = smaller(rows, columns) <= LARGEST_INDEPENDENT_SIDE &&
                          larger(rows, columns) <= LONGEST_INDEPENDENT_SIDE;
    return !is_independent && problem->m > 0 && problem->n > 0 && problem->max_sweeps == 0;
}

/* A group costs the same however few of its lanes are in use, and only one thread can work on it.
 */
static double batch_nanoseconds(int64_t item_count, int width, double call) {
    int64_t calls = divide_up(item_count, width);
    double alone = call * (double)calls;
    if (alone < WAKING_THREADS) return alone;
    return fmin(alone, WAKING_THREADS + call * (double)divide_up(calls, lw_get_num_threads()));
}

static int64_t item_bytes(const region_step *lanes) {
    int64_t bytes = 0;
    for (int i = 0; i < lanes->input_count + lanes->output_count; i++)
        bytes = saturating_add(bytes, slot_bytes(lanes->slots[i]));
    return bytes;
}

lane_choice choose_lanes(lw_scope *s, const cpu_job *job, const region_step *lanes) {
    const lane_table *tables[BUILD_COUNT] = {[BUILD_SINGLE] =
                                                 job->isa->single_lanes[lanes->element],
                                             [BUILD_WIDE] = job->isa->lanes[lanes->element],
                                             [BUILD_LAPACK] = lapack_tables[lanes->element]};
    int64_t bytes = item_bytes(lanes);
    int width = tables[BUILD_WIDE]->width;
    lane_costs costs = estimate_lane_costs(lanes, bytes, width);
    double totals[BUILD_COUNT];
    for (int i = 0; i < BUILD_COUNT; i++)
        totals[i] = batch_nanoseconds(job->item_count, tables[i]->width, costs.nanoseconds[i]);

    bool fits = bytes <= LARGEST_GROUP_BYTES / width;
    lane_build best = fits && totals[BUILD_WIDE] < totals[BUILD_SINGLE] ? BUILD_WIDE : BUILD_SINGLE;
    if (allows_lapack(lanes) && isfinite(totals[BUILD_LAPACK]) &&
        lapack_is_chosen(s, totals[BUILD_LAPACK] < totals[best]))
        best = BUILD_LAPACK;

    const lane_table *table = tables[best];
    return (lane_choice){.kernel = table->kernels[lanes->kernel],
                         .width = table->width,
                         .item_nanoseconds = costs.nanoseconds[best] / table->width,
                         .is_slow = larger(lanes->problem->m, lanes->problem->n) >= SLOW_SIZE,
                         .calls_lapack = best == BUILD_LAPACK};
}
