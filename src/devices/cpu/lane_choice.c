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

typedef struct {
    const lane_table *tables[BUILD_COUNT];
    lane_costs call;
    double batch[BUILD_COUNT]; /* nanoseconds */
    bool takes_lapack;
} step_options;

static step_options weigh_builds(lw_scope *s, const cpu_job *job, const region_step *lanes) {
    step_options o = {{[BUILD_SINGLE] = job->isa->single_lanes[lanes->element],
                       [BUILD_WIDE] = job->isa->lanes[lanes->element],
                       [BUILD_LAPACK] = lapack_tables[lanes->element]}};
    int64_t bytes = item_bytes(lanes);
    int width = o.tables[BUILD_WIDE]->width;
    o.call = estimate_lane_costs(lanes, bytes, width);
    for (int i = 0; i < BUILD_COUNT; i++)
        o.batch[i] = batch_nanoseconds(job->item_count, o.tables[i]->width, o.call.nanoseconds[i]);
    if (bytes > LARGEST_GROUP_BYTES / width) o.batch[BUILD_WIDE] = INFINITY;
    double lapack = o.batch[BUILD_LAPACK];
    o.takes_lapack =
        allows_lapack(lanes) && isfinite(lapack) &&
        lapack_is_chosen(s, lapack < o.batch[BUILD_SINGLE] && lapack < o.batch[BUILD_WIDE]);
    return o;
}

bool suits_groups(lw_scope *s, const cpu_job *job) {
    double saving = 0;
    for (const region_step *each = job->region->steps; each; each = each->next) {
        if (each->kind != STEP_LANES) continue;
        step_options o = weigh_builds(s, job, each);
        if (o.takes_lapack) return false;
        saving += o.batch[BUILD_SINGLE] - o.batch[BUILD_WIDE];
    }
    return saving > 0;
}

lane_choice choose_lanes(lw_scope *s, const cpu_job *job, const region_step *lanes,
                         bool in_groups) {
    step_options o = weigh_builds(s, job, lanes);
    lane_build build = in_groups ? BUILD_WIDE : o.takes_lapack ? BUILD_LAPACK : BUILD_SINGLE;
    const lane_table *table = o.tables[build];
    return (lane_choice){.kernel = table->kernels[lanes->kernel],
                         .width = table->width,
                         .item_nanoseconds = o.call.nanoseconds[build] / table->width,
                         .is_slow = larger(lanes->problem->m, lanes->problem->n) >= SLOW_SIZE,
                         .calls_lapack = build == BUILD_LAPACK};
}
