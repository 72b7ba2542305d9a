#ifndef LANEWISE_KERNELS_LINALG_SQRTM_H
#define LANEWISE_KERNELS_LINALG_SQRTM_H

#include "kernels/lanes/element.h"

static inline size_t sqrtm_scratch_size(lane_problem problem) {
    return (size_t)problem.n;
} /* PLACEHOLDER */
static inline void sqrtm(lane_problem problem, argument_list *io, workspace *work) {
    (void)problem, (void)io, (void)work;
}

#endif
