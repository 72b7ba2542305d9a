#include "devices/gpu/items/ports.h"

#include <string.h>

int port_of_slot(const region *r, const slot *value) {
    for (int i = 0; i < port_count(r); i++)
        if (port_slot(r, i)->number == value->number && port_slot(r, i)->rows == value->rows)
            return i;
    return -1;
}

layout port_core(const gpu_job *job, int port, layout_axis *storage) {
    const lw_array *x = port_array(job, port);
    int rank = port_slot(job->region, port)->rank, first = x->rank - rank;
    return layout_of(storage, rank, x->shape + first, x->strides + first);
}

void port_value(const gpu_job *job, int port, int64_t words[2]) {
    const lw_array *x = port_array(job, port);
    words[0] = words[1] = 0;
    if (array_size(x) > 0) memcpy(words, x->data, (size_t)dtype_size(x->dtype));
}

static int64_t stride_along(const gpu_job *job, int port, int axis) {
    const lw_array *x = port_array(job, port);
    if (axis < 0 || !x->device) return 0;
    return broadcast_stride(x, port_slot(job->region, port)->rank, job->batch_rank, axis);
}

static bool continues(const gpu_job *job, int outer, int inner, int64_t inner_size) {
    for (int i = 0; i < port_count(job->region); i++)
        if (stride_along(job, i, outer) !=
            saturating_multiply(inner_size, stride_along(job, i, inner)))
            return false;
    return true;
}

void joint_batch_find(joint_batch *batch, const gpu_job *job) {
    int last = 0;
    batch->sizes[0] = 1;
    batch->origins[0] = -1;
    for (int axis = job->batch_rank - 1; axis >= 0; axis--) {
        int64_t size = job->batch_shape[axis];
        if (size == 1) continue;
        if (batch->origins[last] >= 0 &&
            continues(job, axis, batch->origins[last], batch->sizes[last])) {
            batch->sizes[last] *= size;
            continue;
        }
        last += batch->origins[last] >= 0;
        batch->sizes[last] = size;
        batch->origins[last] = axis;
    }
    batch->rank = last + 1;
}

int64_t port_stride(const gpu_job *job, int port, const joint_batch *batch, int axis) {
    return stride_along(job, port, batch->origins[axis]);
}
