/* The collectives of one process. */
#include "lanewise/dist.h"
#include "ops/ops.h"

int lw_dist_rank(lw_scope *s) { return (void)s, 0; }
int lw_dist_size(lw_scope *s) { return (void)s, 1; }

static lw_array *same(lw_scope *s, const char *operation, lw_array *x) {
    return array_check(s, operation, x) ? array_hold(s, x) : poison;
}

lw_array *lw_dist_all_reduce(lw_scope *s, lw_array *x, lw_dist_reduction reduction) {
    return (void)reduction, same(s, "all_reduce", x);
}

lw_array *lw_dist_all_gather(lw_scope *s, lw_array *x, int axis) {
    return (void)axis, same(s, "all_gather", x);
}

lw_array *lw_dist_broadcast(lw_scope *s, lw_array *x, int root) {
    return (void)root, same(s, "broadcast", x);
}

void lw_dist_average_gradients(lw_scope *s, int count, lw_array *const *gradients, lw_array *weight,
                               lw_array **averages) {
    (void)weight;
    for (int i = 0; i < count; i++) averages[i] = same(s, "average_gradients", gradients[i]);
}
