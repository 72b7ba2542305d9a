/* Instantiates one lane kernel as OpenCL C 1.2, so that a compiler can check that its text keeps to
 * the common subset of the dialects. There is one buffer, in which argument k starts at entry
 * k * ARGUMENT_SIZE and scratch follows the arguments, with the batch innermost. */
#include KERNEL_TEXT

/* Room for problems of up to 4 x 4. */
enum {
    ARGUMENT_SIZE = 16,
    ARGUMENTS_SIZE = LANE_MAX_ARGUMENTS * ARGUMENT_SIZE,
    SCRATCH_SIZE = 512
};

static void run(lane_problem problem, SCRATCH_SPACE real *memory) {
    argument_list io = {.pitch = SCRATCH_PITCH};
    for (int k = 0; k < LANE_MAX_ARGUMENTS; k++) io.data[k] = lanes_past(memory, k * ARGUMENT_SIZE);
    workspace work = {lanes_past(memory, ARGUMENTS_SIZE), 0};
    KERNEL(problem, &io, &work);
}

__kernel void run_item(lane_problem problem, __global real *buffer) {
    __global real *item = buffer + get_global_id(0);
#ifdef SCRATCH_GLOBAL
    run(problem, item);
#else
    real memory[ARGUMENTS_SIZE + SCRATCH_SIZE];
    for (int e = 0; e < ARGUMENTS_SIZE; e++) memory[e] = item[e * get_global_size(0)];
    run(problem, memory);
    for (int e = 0; e < ARGUMENTS_SIZE; e++) item[e * get_global_size(0)] = memory[e];
#endif
}
