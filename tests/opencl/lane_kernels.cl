/* Instantiates every lane kernel as OpenCL C 1.2, so that a compiler can check that the texts keep
 * to the common subset of the dialects. Each kernel has one buffer, in which argument k starts at
 * entry k * ARGUMENT_SIZE and scratch follows the arguments, with the batch innermost. */
#include "kernels/linalg/eig.h"
#include "kernels/linalg/eigh.h"
#include "kernels/linalg/matmul.h"
#include "kernels/linalg/solve.h"
#include "kernels/linalg/svd.h"

/* Room for problems of up to 4 x 4. */
enum { ARGUMENT_COUNT = 6, ARGUMENT_SIZE = 16, SCRATCH_SIZE = 128 };
enum { ARGUMENTS_SIZE = ARGUMENT_COUNT * ARGUMENT_SIZE };

static argument argument_at(ARGUMENT_SPACE real *memory, int index) {
    argument result = {lanes_past(memory, index * ARGUMENT_SIZE), SCRATCH_PITCH};
    return result;
}

static void run(lane_kernel_id id, lane_problem problem, SCRATCH_SPACE real *memory) {
    argument at[ARGUMENT_COUNT];
    for (int k = 0; k < ARGUMENT_COUNT; k++) at[k] = argument_at(memory, k);
    workspace work = {lanes_past(memory, ARGUMENTS_SIZE), 0};

    if (id == LANE_MATMUL) {
        matmul(problem, at[0], at[1], at[2], &work);
    } else if (id == LANE_SOLVE) {
        solve_arguments io = {at[0], at[1], at[2], at[3]};
        solve(problem, io, &work);
    } else if (id == LANE_EIGVALSH || id == LANE_EIGH) {
        eigh_outputs out = {at[1], at[2], at[3]};
        eigh(problem, id == LANE_EIGH, at[0], out, &work);
    } else if (id == LANE_SVDVALS || id == LANE_SVD) {
        svd_outputs out = {at[1], at[2], at[3], at[4]};
        svd(problem, id == LANE_SVD, at[0], out, &work);
    } else {
        eig_outputs out = {at[1], at[2], at[3], at[4], at[5]};
        eig(problem, id == LANE_EIG, at[0], out, &work);
    }
}

static void run_item(lane_kernel_id id, lane_problem problem, __global real *buffer) {
    __global real *item = buffer + get_global_id(0);
#ifdef SCRATCH_GLOBAL
    run(id, problem, item);
#else
    real memory[ARGUMENTS_SIZE + SCRATCH_SIZE];
    for (int e = 0; e < ARGUMENTS_SIZE; e++) memory[e] = item[e * get_global_size(0)];
    run(id, problem, memory);
    for (int e = 0; e < ARGUMENTS_SIZE; e++) item[e * get_global_size(0)] = memory[e];
#endif
}

__kernel void lane_matmul(lane_problem p, __global real *b) { run_item(LANE_MATMUL, p, b); }
__kernel void lane_eigvalsh(lane_problem p, __global real *b) { run_item(LANE_EIGVALSH, p, b); }
__kernel void lane_eigh(lane_problem p, __global real *b) { run_item(LANE_EIGH, p, b); }
__kernel void lane_svdvals(lane_problem p, __global real *b) { run_item(LANE_SVDVALS, p, b); }
__kernel void lane_svd(lane_problem p, __global real *b) { run_item(LANE_SVD, p, b); }
__kernel void lane_eigvals(lane_problem p, __global real *b) { run_item(LANE_EIGVALS, p, b); }
__kernel void lane_eig(lane_problem p, __global real *b) { run_item(LANE_EIG, p, b); }
__kernel void lane_solve(lane_problem p, __global real *b) { run_item(LANE_SOLVE, p, b); }
