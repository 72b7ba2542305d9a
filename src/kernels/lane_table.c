/* The lane kernels behind the interface of the CPU device. This file is compiled once for each
 * element type and instruction set, and LANE_TABLE names the table that the build exports. */
#include "kernels/lane_table.h"

#include "kernels/lanes/lane.h"

/* With its whole text inlined, an entry point keeps lanes in registers and strides constant. Clang
 * flattens only one level of calls, and has to be told about the others. */
#define ENTRY_POINT static __attribute__((flatten))

#ifdef __clang__
#    pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#endif
#include "kernels/linalg/eig.h"
#include "kernels/linalg/eigh.h"
#include "kernels/linalg/matmul.h"
#include "kernels/linalg/solve.h"
#include "kernels/linalg/svd.h"
#ifdef __clang__
#    pragma clang attribute pop
#endif

static argument argument_at(const lane_group *group, int index) {
    return (argument){group->arguments[index], group->pitch};
}

static workspace workspace_of(const lane_group *group) {
    return (workspace){group->scratch, {group->should_stop, group->context, false}};
}

static size_t no_scratch(const lane_problem *problem) {
    (void)problem;
    return 0;
}

ENTRY_POINT void run_matmul(const lane_problem *problem, const lane_group *group) {
    workspace work = workspace_of(group);
    matmul(*problem, argument_at(group, 0), argument_at(group, 1), argument_at(group, 2), &work);
}

ENTRY_POINT void run_solve(const lane_problem *problem, const lane_group *group) {
    workspace work = workspace_of(group);
    solve_arguments io = {argument_at(group, 0), argument_at(group, 1), argument_at(group, 2),
                          argument_at(group, 3)};
    solve(*problem, io, &work);
}

ENTRY_POINT void call_eigh(const lane_problem *problem, const lane_group *group,
                           bool with_vectors) {
    workspace work = workspace_of(group);
    eigh_outputs out = {argument_at(group, 1), argument_at(group, 2), argument_at(group, 3)};
    eigh(*problem, with_vectors, argument_at(group, 0), out, &work);
}

ENTRY_POINT void call_svd(const lane_problem *problem, const lane_group *group, bool with_vectors) {
    workspace work = workspace_of(group);
    svd_outputs out = {argument_at(group, 1), argument_at(group, 2), argument_at(group, 3),
                       argument_at(group, 4)};
    svd(*problem, with_vectors, argument_at(group, 0), out, &work);
}

ENTRY_POINT void call_eig(const lane_problem *problem, const lane_group *group, bool with_vectors) {
    workspace work = workspace_of(group);
    eig_outputs out = {argument_at(group, 1), argument_at(group, 2), argument_at(group, 3),
                       argument_at(group, 4), argument_at(group, 5)};
    eig(*problem, with_vectors, argument_at(group, 0), out, &work);
}

static size_t solve_scratch(const lane_problem *p) { return solve_scratch_size(*p); }
static size_t eigh_scratch(const lane_problem *p) { return eigh_scratch_size(*p); }
static size_t svdvals_scratch(const lane_problem *p) { return svd_scratch_size(*p, false); }
static size_t svd_scratch(const lane_problem *p) { return svd_scratch_size(*p, true); }
static size_t eigvals_scratch(const lane_problem *p) { return eig_scratch_size(*p, false); }
static size_t eig_scratch(const lane_problem *p) { return eig_scratch_size(*p, true); }

static void run_eigvalsh(const lane_problem *p, const lane_group *g) { call_eigh(p, g, false); }
static void run_eigh(const lane_problem *p, const lane_group *g) { call_eigh(p, g, true); }
static void run_svdvals(const lane_problem *p, const lane_group *g) { call_svd(p, g, false); }
static void run_svd(const lane_problem *p, const lane_group *g) { call_svd(p, g, true); }
static void run_eigvals(const lane_problem *p, const lane_group *g) { call_eig(p, g, false); }
static void run_eig(const lane_problem *p, const lane_group *g) { call_eig(p, g, true); }

const lane_table LANE_TABLE = {
    .width = LANE_WIDTH,
    .kernels =
        {
            [LANE_MATMUL] = {no_scratch, run_matmul},
            [LANE_EIGVALSH] = {eigh_scratch, run_eigvalsh},
            [LANE_EIGH] = {eigh_scratch, run_eigh},
            [LANE_SVDVALS] = {svdvals_scratch, run_svdvals},
            [LANE_SVD] = {svd_scratch, run_svd},
            [LANE_EIGVALS] = {eigvals_scratch, run_eigvals},
            [LANE_EIG] = {eig_scratch, run_eig},
            [LANE_SOLVE] = {solve_scratch, run_solve},
        },
};
