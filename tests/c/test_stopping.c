/* A lane kernel that is told to stop must not go on to make passes over its matrices, which takes
 * seconds where one of them is large. */
#include <stdio.h>

#include "check.h"
#include "devices/cpu/isa.h"
#include "lane_problems.h"

enum {
    LONG_SIDE = 70,
    ARGUMENT_SIZE = (LONG_SIDE + 1) * LONG_SIDE,
    SCRATCH_SIZE = 16 * ARGUMENT_SIZE
};

typedef struct {
    double arguments[LANE_MAX_ARGUMENTS][ARGUMENT_SIZE], scratch[SCRATCH_SIZE];
} kernel_memory;

typedef struct {
    kernel_memory now, at_signal;
    int polls, last_poll;
} experiment;

static bool stop_at_last_poll(void *context) {
    experiment *e = context;
    if (++e->polls == e->last_poll) e->at_signal = e->now;
    return e->polls >= e->last_poll;
}

static int count_changes(const double *before, const double *after, int count) {
    int changes = 0;
    for (int i = 0; i < count; i++) changes += before[i] != after[i] && after[i] == after[i];
    return changes;
}

typedef struct {
    lw_dtype dtype;
    lane_kernel_id id;
    lane_problem problem;
} subject;

/* Returns how often the kernel asked, and checks what it wrote once the answer was yes. */
static int run_until(int last_poll, subject of, const kernel_memory *start) {
    static experiment e;
    e.now = *start;
    e.polls = 0;
    e.last_poll = last_poll;
    lane_group group = {
        .pitch = 1, .scratch = e.now.scratch, .should_stop = stop_at_last_poll, .context = &e};
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++) group.arguments[i] = e.now.arguments[i];
    const lane_kernel *kernel = scalar_isa.lanes[of.dtype]->kernels[of.id];
    size_t scratch_size = kernel->scratch_size(&of.problem);
    if (!CHECK(scratch_size <= SCRATCH_SIZE)) return 0;
    kernel->run(&of.problem, &group);
    if (e.polls < last_poll) return e.polls;

    int changes = count_changes(e.at_signal.scratch, e.now.scratch, (int)scratch_size);
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++)
        changes += count_changes(e.at_signal.arguments[i], e.now.arguments[i], ARGUMENT_SIZE);
    int parts = of.dtype == LW_COMPLEX128 ? 2 : 1;
    if (!CHECK(changes <= 10 * LONG_SIDE * parts))
        printf("    kernel %d, variant %d, in %s: %d numbers after poll %d\n", of.id,
               of.problem.variant, lw_dtype_name(of.dtype), changes, last_poll);
    return e.polls;
}

/* The first operand is made definite and of moderate size, so that no kernel ends early or late. */
static void check_stops(subject of) {
    static kernel_memory start;
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++)
        for (int j = 0; j < ARGUMENT_SIZE; j++)
            start.arguments[i][j] = (double)random_between(-1000, 1000) / (i < 2 ? 1e5 : 1);
    for (int j = 0; j < LONG_SIDE; j++) start.arguments[0][j * (LONG_SIDE + 1)] += 1 + j / 32.0;
    for (int j = 0; of.id == LANE_LOGM && j < ARGUMENT_SIZE; j++) /* it must be triangular too */
        if (j / LONG_SIDE > j % LONG_SIDE) start.arguments[0][j] = start.arguments[1][j] = 0;
    for (int j = 0; j < SCRATCH_SIZE; j++) start.scratch[j] = (double)random_between(1, 1000);

    int polls = run_until(INT32_MAX, of, &start);
    if (!CHECK(polls > 0)) printf("    kernel %d never asks\n", of.id);
    /* The short stages are at both ends, and those between ask many times each. */
    for (int poll = 1; poll <= polls; poll += poll < 16 || poll > polls - 32 ? 1 : 13 + polls / 16)
        run_until(poll, of, &start);
}

static void every_kernel_stops_at_once(lw_scope *s) {
    (void)s;
    for (lane_kernel_id id = 0; id < LANE_KERNEL_COUNT; id++)
        for (int variant = 0; variant < variant_count(id); variant++) {
            lane_problem problem = square_problem(id, variant, LONG_SIDE);
            check_stops((subject){LW_FLOAT64, id, problem});
            check_stops((subject){LW_COMPLEX128, id, problem});
        }
}

static void so_do_those_that_give_values_alone(lw_scope *s) {
    (void)s;
    static const lane_kernel_id ids[] = {LANE_EIG, LANE_EIGH, LANE_HESSENBERG, LANE_QR, LANE_SVD};
    for (int i = 0; i < COUNT_OF(ids); i++) {
        lane_problem problem = square_problem(ids[i], 0, LONG_SIDE);
        problem.with_vectors = false;
        check_stops((subject){LW_FLOAT64, ids[i], problem});
    }
}

static void a_full_basis_is_left_unfinished(lw_scope *s) {
    (void)s;
    lane_problem tall = square_problem(LANE_SVD, 0, LONG_SIDE), wide = tall;
    tall.n = wide.m = 3;
    check_stops((subject){LW_FLOAT64, LANE_SVD, tall});
    check_stops((subject){LW_FLOAT64, LANE_SVD, wide});
}

const test tests[] = {TEST(every_kernel_stops_at_once),
                      TEST(so_do_those_that_give_values_alone),
                      TEST(a_full_basis_is_left_unfinished),
                      {0}};
