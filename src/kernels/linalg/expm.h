#ifndef LANEWISE_KERNELS_LINALG_EXPM_H
#define LANEWISE_KERNELS_LINALG_EXPM_H

#include "kernels/lanes/element.h"

static inline size_t expm_scratch_size(lane_problem problem) {
    return (size_t)problem.n;
} /* PLACEHOLDER */
static inline void expm(lane_problem problem, argument_list *io, workspace *work) {
    (void)problem, (void)io, (void)work;
}

#endif
