/* Problems for every lane kernel, for tests that need not know what it computes. Each of them ends,
 * whatever numbers it is given. */
#ifndef LANEWISE_TESTS_LANE_PROBLEMS_H
#define LANEWISE_TESTS_LANE_PROBLEMS_H

#include "kernels/lane_problem.h"
#include "kernels/linalg/system_variants.h"
#include "kernels/spectral_variants.h"

static inline int variant_count(lane_kernel_id id) {
    switch (id) {
    case LANE_DET: return DET_COFACTORS + 1;
    case LANE_HESSENBERG: return HESSENBERG_COMMUTATOR + 1;
    case LANE_SCHUR: return SCHUR_LEFT_EIGENVECTORS + 1;
    case LANE_SOLVE: return SOLVE_INVERSE + 1;
    case LANE_SUBSTITUTE: return SUBSTITUTE_UNDO_EXCHANGE + 1;
    default: return 1;
    }
}

/* No argument of it has more than (n + 1) n entries. */
static inline lane_problem square_problem(lane_kernel_id id, int variant, int n) {
    return (lane_problem){.m = id == LANE_ROOTS ? n + 1 : n,
                          .n = n,
                          .depth = n,
                          .with_vectors = true,
                          .full_matrices = true,
                          .balance = true,
                          .variant = variant};
}

#endif
