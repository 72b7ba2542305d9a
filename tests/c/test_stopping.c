/* A lane kernel that is told to stop must not go on to make passes over its matrices, which takes
 * seconds where one of them is large. */
#include "check.h"
#include "devices/cpu/isa.h"

enum { LONG_SIDE = 70, ARGUMENT_SIZE = LONG_SIDE * LONG_SIDE, SCRATCH_SIZE = 4 * ARGUMENT_SIZE };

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

/* Returns how often the kernel asked, and checks what it wrote once the answer was yes. */
static int run_until(int last_poll, lane_kernel_id id, lane_problem problem,
                     const kernel_memory *start) {
    static experiment e;
    e.now = *start;
    e.polls = 0;
    e.last_poll = last_poll;
    lane_group group = {
        .pitch = 1, .scratch = e.now.scratch, .should_stop = stop_at_last_poll, .context = &e};
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++) group.arguments[i] = e.now.arguments[i];
    const lane_kernel *kernel = scalar_isa.lanes[LW_FLOAT64]->kernels[id];
    if (!CHECK(kernel->scratch_size(&problem) <= SCRATCH_SIZE)) return 0;
    kernel->run(&problem, &group);
    if (e.polls < last_poll) return e.polls;

    int changes = count_changes(e.at_signal.scratch, e.now.scratch, SCRATCH_SIZE);
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++)
        changes += count_changes(e.at_signal.arguments[i], e.now.arguments[i], ARGUMENT_SIZE);
    CHECK(changes <= 10 * LONG_SIDE);
    return e.polls;
}

static void check_stops(lane_kernel_id id, int m, int n, bool with_vectors) {
    static kernel_memory start;
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++)
        for (int j = 0; j < ARGUMENT_SIZE; j++)
            start.arguments[i][j] = (double)random_between(-1000, 1000);
    for (int j = 0; j < SCRATCH_SIZE; j++) start.scratch[j] = (double)random_between(1, 1000);

    lane_problem problem = {.m = m,
                            .n = n,
                            .depth = n,
                            .with_vectors = with_vectors,
                            .full_matrices = true,
                            .balance = true};
    int polls = run_until(INT32_MAX, id, problem, &start);
    CHECK(polls > 0);
    /* The short stages are at both ends, and those between ask many times each. */
    for (int poll = 1; poll <= polls; poll += poll < 16 || poll > polls - 32 ? 1 : 13)
        run_until(poll, id, problem, &start);
}

static void every_kernel_stops_at_once(lw_scope *s) {
    (void)s;
    for (lane_kernel_id id = 0; id < LANE_KERNEL_COUNT; id++)
        for (int with_vectors = 0; with_vectors < 2; with_vectors++)
            check_stops(id, LONG_SIDE, LONG_SIDE, with_vectors);
}

static void a_full_basis_is_left_unfinished(lw_scope *s) {
    (void)s;
    check_stops(LANE_SVD, LONG_SIDE, 3, true);
    check_stops(LANE_SVD, 3, LONG_SIDE, true);
}

const test tests[] = {TEST(every_kernel_stops_at_once), TEST(a_full_basis_is_left_unfinished), {0}};
