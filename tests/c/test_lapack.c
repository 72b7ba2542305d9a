/* The provider of LAPACK, its threads, and the kernels that call it. The tests run in order, and
 * those after the search do nothing on a system without one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/lapack/provider.h"
#include "base/lapack/threads.h"
#include "check.h"
#include "kernels/lane_table.h"

static void write_narrow(int32_t *a, int32_t *b, int32_t *c) { *a = *b = *c = 3; }
static void write_wide(int64_t *a, int64_t *b, int64_t *c) { *a = *b = *c = 3; }

typedef struct {
    void *ilaver;
    const char *missing;
} mock_library;

static void *find_in_mock(void *source, const char *name) {
    const mock_library *mock = source;
    return strcmp(name, mock->missing) == 0 ? NULL : mock->ilaver;
}

static void unfit_libraries_are_refused(lw_scope *s) {
    (void)s;
    lapack_library library;
    phrase lacking = {0}, wide = {0}, none = {0};
    CHECK(!lapack_bind(&library, find_in_mock, &(mock_library){write_narrow, "zungqr"}, &lacking));
    CHECK(strstr(lacking.chars, "lacks the routine zungqr"));
    CHECK(!lapack_bind(&library, find_in_mock, &(mock_library){write_wide, ""}, &wide));
    CHECK(strstr(wide.chars, "64-bit integers"));
    CHECK(lapack_bind(&library, find_in_mock, &(mock_library){write_narrow, ""}, &none));
}

static void a_wrong_path_is_an_error_until_it_is_mended(lw_scope *s) {
    lw_array *a = random_array(s, LW_FLOAT64, 2, (lw_dim[]){80, 80});
    setenv("LANEWISE_LAPACK", "/no/such/liblapack.so", 1);
    for (int attempt = 0; attempt < 2; attempt++) {
        lw_svdvals(s, a, NULL);
        CHECK_ERROR(s, LW_ERROR_VALUE, "LANEWISE_LAPACK: cannot use \"/no/such/liblapack.so\"");
    }
    unsetenv("LANEWISE_LAPACK");
    lw_svdvals(s, a, NULL);
    const lapack_provider *found = lapack_search(s);
    if (CHECK(found) && !found->origin) printf("No provider: %s\n", found->passed_over.chars);
}

static void note_thread_count(const void *counts, int64_t begin, int64_t end, worker *self) {
    (void)self;
    for (int64_t i = begin; i < end; i++) ((int *)counts)[i] = lapack_current()->get_threads();
}

static int thread_count_during(lw_scope *s, int units) {
    int counts[8];
    lapack_parallel_run(s, &(parallel_loop){units, 1e6, 0, note_thread_count, counts});
    return counts[units - 1];
}

/* A loop that begins and ends within another stands for one on another thread. */
static void overlap_and_fork(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)context, (void)begin, (void)end, (void)self;
    lw_scope *s = lw_scope_new();
    CHECK(thread_count_during(s, 8) == 1 && lapack_current()->get_threads() == 1);
    lw_scope_free(s);
#ifndef __SANITIZE_THREAD__ /* which lets no child start a thread */
    int status = -1;
    pid_t child = fork();
    if (child == 0) _exit(lapack_current()->get_threads() == 3 ? 0 : 1);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
#endif
}

static void its_thread_count_is_lowered_and_restored(lw_scope *s) {
    const lapack_library *library = lapack_current();
    if (!library->set_threads) return;
    library->set_threads(3);
    lw_set_num_threads(s, 2);
    CHECK(thread_count_during(s, 8) == 1 && library->get_threads() == 3);
    CHECK(thread_count_during(s, 1) == 2 && library->get_threads() == 3);
    lw_set_num_threads(s, 5);
    CHECK(thread_count_during(s, 1) == 3);
    lapack_parallel_run(s, &(parallel_loop){1, 1e6, 0, overlap_and_fork, NULL});
    CHECK(library->get_threads() == 3);
    library->set_threads(1);
}

enum { LONGEST = 40, ENTRIES = LONGEST * LONGEST, PITCH = 3, GUARD = 4096, GUARD_BYTE = 0x5A };

typedef double argument_buffers[LANE_MAX_ARGUMENTS][ENTRIES * PITCH];

/* No sanitizer sees what LAPACK writes, so this looks past the end of the scratch. */
static void run_guarded(const lane_kernel *kernel, const lane_problem *problem, int pitch,
                        argument_buffers buffers) {
    size_t size = kernel->scratch_size(problem) * sizeof(double);
    char *scratch = malloc(size + GUARD);
    if (!scratch) abort();
    memset(scratch, GUARD_BYTE, size + GUARD);
    lane_group group = {.pitch = pitch, .scratch = scratch};
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++) {
        group.arguments[i] = buffers[i];
        for (ptrdiff_t e = 0; e < ENTRIES; e++)
            buffers[i][e * pitch] =
                (double)((e * e + 7L * i) % 103) + (e % (problem->n + 1) ? 0 : 9e3);
    }
    kernel->run(problem, &group);
    CHECK(scratch[size] == GUARD_BYTE && !memcmp(scratch + size, scratch + size + 1, GUARD - 1));
    free(scratch);
}

static void check_kernel(const lane_kernel *kernel, lane_problem problem) {
    static argument_buffers adjacent, spread;
    run_guarded(kernel, &problem, 1, adjacent);
    run_guarded(kernel, &problem, PITCH, spread);
    bool same = true;
    for (int i = 0; i < LANE_MAX_ARGUMENTS; i++)
        for (ptrdiff_t e = 0; e < ENTRIES; e++) same &= adjacent[i][e] == spread[i][e * PITCH];
    CHECK(same);
}

static void kernels_keep_to_their_scratch_at_any_pitch(lw_scope *s) {
    extern const lane_table lapack_float64, lapack_complex128;
    static const int shapes[][2] = {{17, 17}, {LONGEST, LONGEST}, {LONGEST, 3}, {19, LONGEST}};
    if (!lapack_search(s)->origin) return;
    for (int id = 0; id < LANE_KERNEL_COUNT; id++) {
        bool takes_any_shape = id == LANE_SVD || id == LANE_QR || id == LANE_LU ||
                               id == LANE_SOLVE || id == LANE_SUBSTITUTE;
        for (int i = 0; i < (takes_any_shape ? 4 : 2) && lapack_float64.kernels[id]; i++) {
            for (int wanted = 0; wanted < 3; wanted++) {
                lane_problem problem = {shapes[i][0], shapes[i][1], .with_vectors = wanted > 0,
                                        .full_matrices = wanted > 1, .triangle = TRIANGLE_LOWER};
                check_kernel(lapack_float64.kernels[id], problem);
                check_kernel(lapack_complex128.kernels[id], problem);
            }
        }
    }
}

const test tests[] = {TEST(unfit_libraries_are_refused),
                      TEST(a_wrong_path_is_an_error_until_it_is_mended),
                      TEST(its_thread_count_is_lowered_and_restored),
                      TEST(kernels_keep_to_their_scratch_at_any_pitch),
                      {0}};
