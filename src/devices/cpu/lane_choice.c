#include "devices/cpu/lane_choice.h"

#include "base/checked.h"
#include "lanewise/runtime.h"

enum {
    THREADED_SIZE = 24, /* from here, one matrix is worth a thread */
    LARGEST_GROUP_BYTES = 64 << 20,
    SLOW_SIZE = 48
};

static int64_t largest_side(const lane_problem *problem) { return larger(problem->m, problem->n); }

/* A group of lanes costs the same however few are in use: about as much as one small matrix on its
 * own, or several large ones. And its matrices must share the cache. Width 1 gives the same bits.
 */
static const lane_table *choose_table(const cpu_job *job, const region_step *lanes) {
    lw_dtype dtype = lanes->element;
    const lane_table *wide = job->isa->lanes[dtype];
    int64_t side = largest_side(lanes->problem), item_bytes = 0;
    for (int i = 0; i < lanes->input_count + lanes->output_count; i++)
        item_bytes = saturating_add(item_bytes, slot_bytes(lanes->slots[i]));
    int64_t worth_a_group = 2 + smaller(side / 12, wide->width / 4);
    if (side >= THREADED_SIZE) worth_a_group *= lw_get_num_threads();
    bool too_large = item_bytes > LARGEST_GROUP_BYTES / wide->width;
    return job->item_count < worth_a_group || too_large ? job->isa->single_lanes[dtype] : wide;
}

static double group_nanoseconds(const region_step *lanes) {
    double m = lanes->problem->m, n = lanes->problem->n;
    if (lanes->kernel == LANE_MATMUL) return 0.3 * m * n * lanes->problem->depth;
    return 300 + 6 * m * n * (double)largest_side(lanes->problem);
}

lane_choice choose_lanes(lw_scope *s, const cpu_job *job, const region_step *lanes) {
    (void)s;
    const lane_table *table = choose_table(job, lanes);
    return (lane_choice){table->kernels[lanes->kernel], table->width,
                         group_nanoseconds(lanes) / table->width,
                         largest_side(lanes->problem) >= SLOW_SIZE};
}
