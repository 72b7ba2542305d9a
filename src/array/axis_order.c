#include "array/axis_order.h"

#include <stdlib.h>

/* Whether `axis` lies outside `other`. An array that does not step along both has no say. */
static truth lies_outside(int count, lw_array *const *arrays, int rank, int axis, int other) {
    truth answer = UNKNOWN;
    for (int i = 0; i < count; i++) {
        int64_t stride = llabs(broadcast_stride(arrays[i], 0, rank, axis));
        int64_t other_stride = llabs(broadcast_stride(arrays[i], 0, rank, other));
        if (stride == 0 || other_stride == 0) continue;
        if (stride <= other_stride) return NO;
        answer = YES;
    }
    return answer;
}

bool shared_axis_order(int count, lw_array *const *arrays, int rank, int *order) {
    bool moved = false;
    for (int axis = 0; axis < rank; axis++) {
        int place = axis;
        for (int i = axis - 1; i >= 0; i--) {
            truth outside = lies_outside(count, arrays, rank, axis, order[i]);
            if (outside == NO) break;
            if (outside == YES) place = i;
        }
        for (int i = axis; i > place; i--) order[i] = order[i - 1];
        order[place] = axis;
        moved |= place != axis;
    }
    return moved;
}

void array_set_axis_order(lw_array *x, const int *order) {
    int64_t stride = dtype_size(x->dtype);
    for (int i = x->rank - 1; i >= 0; i--) {
        x->strides[order[i]] = stride;
        stride *= x->shape[order[i]];
    }
}
