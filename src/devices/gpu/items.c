/* Choosing the kernel for a region. Compiling takes as long as a great deal of work, so a lone step
 * goes to a kernel that serves every size, unless its batch is large enough to repay one of its
 * own. The results have the same bits either way. */
#include "devices/gpu/items/lone.h"
#include "devices/gpu/items/printed.h"

enum { MANY_ELEMENTS = 1 << 22, MANY_MATRICES = 1 << 14 };

void gpu_run_items(lw_scope *s, const gpu_job *job) {
    if (!scope_ok(s) || job->item_count == 0) return;
    size_t mark = lw_scope_mark(s);
    item_plan plan = plan_items(job);
    bool repays = plan.has_lanes ? plan.placement == IN_THREAD && job->item_count >= MANY_MATRICES
                                 : job->item_count >= MANY_ELEMENTS;
    if (repays || !(plan.has_lanes ? run_lone_lanes(s, job) : run_lone_map(s, job)))
        run_printed(s, &plan);
    lw_scope_rewind(s, mark, NULL, 0);
}
