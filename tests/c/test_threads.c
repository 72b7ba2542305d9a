/* The pool, cancellation, the floating-point mode and container quotas. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/float_mode.h"
#include "base/parallel.h"
#include "base/thread_count.h"
#include "check.h"

enum { UNITS = 1000 };

static void visit(const void *visits, int64_t begin, int64_t end, worker *self) {
    self->scratch[0] = 1; /* a race, if two threads shared it */
    for (int64_t i = begin; i < end; i++) ((int *)visits)[i]++;
}

static void *run_many_loops(void *all_right) {
    lw_scope *s = lw_scope_new();
    int visits[UNITS] = {0}, rounds = 200;
    for (int i = 0; i < rounds; i++)
        parallel_run(s, &(parallel_loop){UNITS, 1000, 1, visit, visits});
    *(bool *)all_right = scope_ok(s);
    for (int i = 0; i < UNITS; i++) *(bool *)all_right &= visits[i] == rounds;
    lw_scope_free(s);
    return NULL;
}

static void each_unit_runs_once_whoever_calls(lw_scope *s) {
    lw_set_num_threads(s, 4);
    pthread_t callers[3];
    bool all_right[COUNT_OF(callers)];
    for (int i = 0; i < COUNT_OF(callers); i++)
        pthread_create(&callers[i], NULL, run_many_loops, &all_right[i]);
    for (int i = 0; i < COUNT_OF(callers); i++)
        CHECK(pthread_join(callers[i], NULL) == 0 && all_right[i]);
}

static void meet(const void *arrived, int64_t begin, int64_t end, worker *self) {
    (void)self;
    atomic_fetch_add((atomic_int *)arrived, (int)(end - begin));
    for (int waited = 0; waited < 10000 && atomic_load((atomic_int *)arrived) < 3; waited++)
        usleep(1000);
    if (atomic_load((atomic_int *)arrived) < 3) lw_scope_cancel(self->scope);
}

static void helpers_work_at_the_same_time(lw_scope *s) {
    lw_set_num_threads(s, 3);
    atomic_int arrived = 0;
    parallel_run(s, &(parallel_loop){3, 1e9, 0, meet, &arrived});
    CHECK(scope_ok(s) && arrived == 3);
}

static void *cancel_soon(void *s) {
    usleep(50000);
    lw_scope_cancel(s);
    return NULL;
}

/* Left alone, this would take many minutes. */
static void another_thread_can_cancel(lw_scope *s) {
    lw_array *a = random_array(s, LW_FLOAT32, 2, (lw_dim[]){60, 60});
    lw_array *endless = lw_broadcast_to(s, a, 3, (lw_dim[]){1000000, 60, 60});
    pthread_t canceller;
    pthread_create(&canceller, NULL, cancel_soon, s);
    lw_svdvals(s, endless, NULL);
    pthread_join(canceller, NULL);
    CHECK_ERROR(s, LW_ERROR_CANCELLED, "cancelled");
    CHECK(largest_magnitude(s, lw_svdvals(s, lw_eye(s, LW_FLOAT32, 2, 2, 0), NULL)) == 1);
}

static void the_callers_float_mode_is_ignored_and_kept(lw_scope *s) {
#if defined(__x86_64__)
    const uint64_t flush_to_zero = FLOAT_MODE_IEEE | 0x8040;
#elif defined(__aarch64__)
    const uint64_t flush_to_zero = 1 << 24;
#else
    const uint64_t flush_to_zero = FE_TOWARDZERO;
#endif
    lw_set_num_threads(s, 6); /* so that new helpers inherit the wrong mode */
    float_mode_set(flush_to_zero);
    lw_array *tiny = lw_full(s, LW_FLOAT32, 1, (lw_dim[]){2000000}, lw_float(s, 0x1p-140));
    lw_array *smallest = lw_min(s, lw_add(s, tiny, tiny), LW_ALL_AXES, NULL, false);
    CHECK(float_mode_get() == flush_to_zero);
    float_mode_set(FLOAT_MODE_IEEE);
    CHECK(largest_magnitude(s, smallest) == 0x1p-139);
}

static phrase path_in(const char *root, const char *name) {
    phrase path = {0};
    phrase_append(&path, "%s/%s", root, name);
    return path;
}

static void container_quotas_bind(lw_scope *s) {
    (void)s;
    /* A folder has no contents. */
    static const char *const entries[][2] = {
        {"pod"},
        {"pod/job"},
        {"pod/cpu.max", "250000 100000\n"},
        {"pod/job/cpu.max", "max 100000\n"},
        {"cpu,cpuacct"},
        {"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
        {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {"version2", "0::/pod/job\n"},
        {"version1", "5:memory:/pod\n4:cpu,cpuacct:/elsewhere\n"},
        {"free", "nonsense\n0::/\n"}};
    char root[] = "quotas-XXXXXX";
    if (!CHECK(mkdtemp(root))) return;
    for (int i = 0; i < COUNT_OF(entries); i++) {
        phrase path = path_in(root, entries[i][0]);
        FILE *file = entries[i][1] ? fopen(path.chars, "w") : NULL;
        CHECK(file ? fputs(entries[i][1], file) >= 0 && fclose(file) == 0
                   : mkdir(path.chars, 0700) == 0);
    }
    CHECK(cgroup_quota(root, path_in(root, "version2").chars) == 3);
    CHECK(cgroup_quota(root, path_in(root, "version1").chars) == 2);
    CHECK(cgroup_quota(root, path_in(root, "free").chars) == MAX_THREADS);
    CHECK(cgroup_quota(root, path_in(root, "absent").chars) == MAX_THREADS);
    for (int i = COUNT_OF(entries) - 1; i >= 0; i--) remove(path_in(root, entries[i][0]).chars);
    remove(root);
}

const test tests[] = {TEST(each_unit_runs_once_whoever_calls),
                      TEST(helpers_work_at_the_same_time),
                      TEST(another_thread_can_cancel),
                      TEST(the_callers_float_mode_is_ignored_and_kept),
                      TEST(container_quotas_bind),
                      {0}};
