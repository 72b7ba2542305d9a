#ifndef LANEWISE_KERNELS_LINALG_SCHUR_H
#define LANEWISE_KERNELS_LINALG_SCHUR_H

#include "kernels/lanes/element.h"

static inline size_t schur_scratch_size(lane_problem problem) {
    return (size_t)problem.n;
} /* PLACEHOLDER */
static inline void schur(lane_problem problem, argument_list *io, workspace *work) {
    (void)problem, (void)io, (void)work;
}

#endif
