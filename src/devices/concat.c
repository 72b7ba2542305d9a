#include "devices/concat.h"

void concatenate(lw_scope *s, const region *r, lw_array *const *inputs, const lw_array *whole,
                 copy_function *copy) {
    int axis = whole->rank - r->outputs[0]->rank;
    int64_t shape[LW_MAX_RANK];
    shape_copy(shape, whole->rank, whole->shape);
    lw_array part = {.dtype = whole->dtype,
                     .rank = whole->rank,
                     .owner = whole->owner,
                     .device = whole->device,
                     .data = whole->data,
                     .strides = whole->strides,
                     .shape = shape};
    for (int i = 0; i < r->input_count && scope_ok(s); i++) {
        shape[axis] = r->inputs[i]->shape[0];
        if (shape[axis] > 0) copy(s, inputs[i], &part);
        part.data += shape[axis] * whole->strides[axis];
    }
}
