/* What whole_bags.h is told, by the conventions of whole_plans.h. */
#include "kernels/gpu/whole_plans.h"

typedef struct {
    list_set indices, ends, weights; /* weights of length 0 stand for ones */
    walk tables;
    int64_t row_count, row_stride, width, column_stride;
    int64_t result;
} bags_plan;
