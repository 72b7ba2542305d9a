/* The whole-array steps on a GPU, and what they share. Their kernels are in kernels/gpu/whole_*.h.
 */
#ifndef LANEWISE_DEVICES_GPU_WHOLE_STEPS_H
#define LANEWISE_DEVICES_GPU_WHOLE_STEPS_H

#include "devices/gpu/run.h"
#include "kernels/gpu/whole_plans.h"

void gpu_product(lw_scope *s, const gpu_job *job);
void gpu_reduce(lw_scope *s, const gpu_job *job);
void gpu_gather(lw_scope *s, const gpu_job *job);
void gpu_scatter(lw_scope *s, const gpu_job *job);
void gpu_sum_bags(lw_scope *s, const gpu_job *job);
void gpu_scan(lw_scope *s, const gpu_job *job);
void gpu_sort(lw_scope *s, const gpu_job *job);
void gpu_find(lw_scope *s, const gpu_job *job);
void gpu_search(lw_scope *s, const gpu_job *job);

/* Two of them again, for lists in the buffer of `x` that are not empty. */
void reduce_lists(lw_scope *s, scalar_op op, const lw_array *x, list_set lists, lw_array *result);
void argsort_lists(lw_scope *s, const lw_array *x, list_set lists, lw_array *result);

#endif
