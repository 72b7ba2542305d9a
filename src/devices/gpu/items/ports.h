/* The arrays of a job, numbered with the inputs first, and the batch that they have in common. */
#ifndef LANEWISE_DEVICES_GPU_ITEMS_PORTS_H
#define LANEWISE_DEVICES_GPU_ITEMS_PORTS_H

#include "devices/gpu/run.h"

static inline int port_count(const region *r) { return r->input_count + r->output_count; }

static inline const slot *port_slot(const region *r, int port) {
    return port < r->input_count ? r->inputs[port] : r->outputs[port - r->input_count];
}

static inline lw_array *port_array(const gpu_job *job, int port) {
    int inputs = job->region->input_count;
    return port < inputs ? job->inputs[port] : job->outputs[port - inputs];
}

/* The port of which this slot is all, or -1. */
int port_of_slot(const region *r, const slot *value);

/* `storage` has room for LW_MAX_RANK + 1 axes. */
layout port_core(const gpu_job *job, int port, layout_axis *storage);

/* The one element of an input on the host, padded with zeros. */
void port_value(const gpu_job *job, int port, int64_t words[2]);

/* The batch, innermost axis first, with neighbours merged where every port steps through them as
 * one. It has an axis even for one item. */
typedef struct {
    int rank;
    int64_t sizes[LW_MAX_RANK];
    int origins[LW_MAX_RANK]; /* the job's axis that gives the strides, or -1 */
} joint_batch;

void joint_batch_find(joint_batch *batch, const gpu_job *job);
int64_t port_stride(const gpu_job *job, int port, const joint_batch *batch, int axis);

#endif
