/* The stream, the pool, the kernel cache and DLPack, over the stand-in for NVIDIA's driver. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "array/dlpack.h"
#include "check.h"
#include "devices/gpu/cuda/interop.h"
#include "devices/gpu/memory_pool.h"
#include "devices/gpu/state.h"

enum { MEBIBYTE = 1 << 20 };

static const device *gpu;
static atomic_long *(*stand_in)(const char *name);

static void opens_a_device(lw_scope *s) {
    setenv("LANEWISE_CUDA_DRIVER", STAND_INS "/libcuda.so.1", true);
    setenv("LANEWISE_CUDA_PATH", STAND_INS, true);
    setenv("LANEWISE_CACHE_DIR", "", true);
    unsetenv("LANEWISE_GPU_POOL");
    gpu = gpu_open(s, "cuda:0");
    if (!gpu) {
        puts(lw_scope_message(s));
        exit(EXIT_FAILURE);
    }
    stand_in = dlsym(dlopen(STAND_INS "/libcuda.so.1", RTLD_NOW), "stand_in");
    CHECK(gpu_count(DEVICE_CUDA) == 1 && gpu_open(s, "cuda") == gpu);
    CHECK(gpu->largest_group == 1024 && gpu->compute_units == 20 && gpu->local_bytes == 48 << 10);
    gpu_open(s, "cuda:99999999999999999999");
    CHECK_ERROR(s, LW_ERROR_DEVICE, "the last device of its kind is cuda:0");
    const char *wrong[] = {"", "cuda:", "cuda:-1", "cuda:0x", "cudas", "gpu"};
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        gpu_open(s, wrong[i]);
        CHECK_ERROR(s, LW_ERROR_VALUE, "names are like");
    }
}

static object *allocate(lw_scope *s, int64_t size) {
    return gpu_allocate(s, gpu, size, &(char *){NULL});
}

static void add(lw_scope *s, const object *x, int64_t count, float addend) {
    gpu_launch(s, gpu_compile(s, gpu, "add"), divide_up(count, 64), 64, 3,
               (gpu_argument[]){{x}, {NULL, &count, sizeof count}, {NULL, &addend, sizeof addend}});
}

static bool adds_rightly(lw_scope *s, int count, float addend) {
    float *values = scope_allocate(s, count, sizeof *values);
    object *x = allocate(s, count * (int64_t)sizeof *values);
    for (int i = 0; values && i < count; i++) values[i] = (float)i;
    gpu_upload(s, gpu, x, 0, values, count * (int64_t)sizeof *values);
    if (values) memset(values, 0, (size_t)count * sizeof *values);
    add(s, x, count, addend);
    gpu_download(s, gpu, x, 0, values, count * (int64_t)sizeof *values);
    object_release(x);
    bool is_right = values && scope_ok(s);
    for (int i = 0; is_right && i < count; i++) is_right = values[i] == (float)i + addend;
    return is_right;
}

static void launches_with_its_arguments(lw_scope *s) {
    CHECK(adds_rightly(s, 1000, 0.5f));
    CHECK(*stand_in("groups") == 16 && *stand_in("threads") == 64);
    CHECK(adds_rightly(s, 100000, -3));
    gpu_kernel *kernel = gpu_compile(s, gpu, "add");
    CHECK(gpu_largest_group(kernel) == 512);
    gpu_launch(s, kernel, 1, 1024, 0, NULL);
    CHECK_ERROR(s, LW_ERROR_DEVICE, "cannot launch 1 groups of 1024 threads");
    gpu_compile(s, gpu, "a mistake");
    CHECK_ERROR(s, LW_ERROR_DEVICE, "saves it): kernel.cu(1): error: this is a mistake");
}

/* Enough of them to go round the ring twice. */
static void small_uploads_wait_only_when_the_ring_is_full(lw_scope *s) {
    enum { PIECE = 100003, PIECES = 100 };
    char *piece = scope_allocate(s, PIECE, 1), *all = scope_allocate(s, PIECES, PIECE);
    object *x = allocate(s, (int64_t)PIECES * PIECE);
    long waits = *stand_in("host_waits");
    for (int i = 0; i < PIECES; i++)
        gpu_upload(s, gpu, x, (int64_t)i * PIECE, memset(piece, i, PIECE), PIECE);
    CHECK(*stand_in("host_waits") - waits <= 2);
    gpu_download(s, gpu, x, 0, all, (int64_t)PIECES * PIECE);
    for (int64_t i = 0; i < PIECES; i++)
        CHECK(memcmp(all + i * PIECE, memset(piece, (int)i, PIECE), PIECE) == 0);
    object_release(x);
}

static void memory_is_reused_and_given_back(lw_scope *s) {
    gpu_trim_memory(s, gpu);
    long allocations = *stand_in("allocations");
    for (int i = 0; i < 100; i++) object_release(allocate(s, 100000 + i));
    CHECK(*stand_in("allocations") == allocations + 1);
    for (int i = 0; i < 2000; i++) {
        int64_t size = random_between(0, 1 << random_between(0, 20));
        object *x = allocate(s, size);
        int64_t used = gpu_memory_usage(s, gpu).used_bytes;
        CHECK(used >= size && used <= larger(512, size + size / 8));
        object_release(x);
    }
    CHECK(gpu_memory_usage(s, gpu).idle_bytes == *stand_in("bytes"));
    gpu_trim_memory(s, gpu);
    CHECK(*stand_in("bytes") == 0);
}

static void work_goes_on_after_running_out_of_memory(lw_scope *s) {
    *stand_in("capacity") = 3L * MEBIBYTE;
    object *held = allocate(s, MEBIBYTE);
    object_release(allocate(s, 3 * MEBIBYTE / 2));
    object *fits_once_the_pool_is_emptied = allocate(s, 2L * MEBIBYTE);
    CHECK(fits_once_the_pool_is_emptied && !allocate(s, 1));
    CHECK_ERROR(s, LW_ERROR_MEMORY, "cuda:0: cannot allocate 1 bytes, with 3145728 in use");
    CHECK(!allocate(s, INT64_MAX));
    CHECK_ERROR(s, LW_ERROR_MEMORY, "out of memory on cuda:0");
    object_release(held);
    object_release(fits_once_the_pool_is_emptied);
    CHECK(adds_rightly(s, 1000, 1));
    *stand_in("capacity") = 1 << 30;
}

static void any_allocation_on_the_host_may_fail(lw_scope *s) {
    bool was_refused = true;
    for (int after = 0; was_refused; after++) {
        char source[32];
        snprintf(source, sizeof source, "attempt %d", after);
        gpu_trim_memory(s, gpu);
        refuse_allocation(after);
        bool is_right = gpu_compile(s, gpu, source) && adds_rightly(s, 10, 2);
        was_refused = allocation_was_refused();
        refuse_allocation(-1);
        if (!is_right) CHECK_ERROR(s, LW_ERROR_MEMORY, "out of memory");
        CHECK(gpu_memory_usage(s, gpu).used_bytes == 0);
    }
}

static void the_kernel_cache_is_bounded(lw_scope *s) {
    gpu_kernel *often_used = gpu_compile(s, gpu, "add");
    gpu_kernel *evicted_while_held = gpu_compile(s, gpu, "nothing");
    size_t mark = lw_scope_mark(s);
    for (int i = 0; i < GPU_CACHED_KERNELS + 50; i++) {
        char source[32];
        snprintf(source, sizeof source, "kernel %d", i);
        CHECK(gpu_compile(s, gpu, source) && gpu_compile(s, gpu, "add") == often_used);
        lw_scope_rewind(s, mark, NULL, 0);
    }
    CHECK(*stand_in("modules") == GPU_CACHED_KERNELS + 1);
    gpu_launch(s, evicted_while_held, 1, 1, 0, NULL);
}

static void *cancel_soon(void *s) {
    usleep(5000);
    lw_scope_cancel(s);
    return NULL;
}

static void a_wait_can_be_cancelled_and_reports_faults(lw_scope *s) {
    *stand_in("is_stalled") = true;
    gpu_launch(s, gpu_compile(s, gpu, "nothing"), 1, 1, 0, NULL);
    pthread_t other;
    pthread_create(&other, NULL, cancel_soon, s);
    gpu_wait(s, gpu);
    pthread_join(other, NULL);
    CHECK_ERROR(s, LW_ERROR_CANCELLED, "cancelled");
    *stand_in("is_stalled") = false;
    *stand_in("work_error") = 999;
    gpu_wait(s, gpu);
    CHECK_ERROR(s, LW_ERROR_DEVICE, "running queued work (error 999, CUDA_ERROR_UNKNOWN)");
    *stand_in("work_error") = 0;
}

static void *work_alone(void *addend) {
    lw_scope *s = lw_scope_new();
    bool is_right = true;
    for (int i = 1; i <= 100; i++) is_right &= adds_rightly(s, 50 * i, *(float *)addend);
    lw_scope_free(s);
    return is_right ? addend : NULL;
}

static void threads_share_a_device(lw_scope *s) {
    pthread_t threads[4];
    float addends[] = {1, 2, 3, 4};
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work_alone, &addends[i]);
    for (int i = 0; i < 4; i++) {
        void *result;
        pthread_join(threads[i], &result);
        CHECK(result == &addends[i]);
    }
    CHECK(gpu_memory_usage(s, gpu).used_bytes == 0);
}

static void a_forked_child_gets_an_error(lw_scope *s) {
    object *x = allocate(s, 8);
    pid_t child = fork();
    if (child == 0) {
        object_release(x);
        _exit(allocate(s, 8) || !strstr(lw_scope_message(s), "does not survive a fork"));
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0 && adds_rightly(s, 10, 1));
    object_release(x);
}

/* DLPack */

static void count_deletion(dlpack_versioned *self) { ++*(int *)self->context; }

static void imports_without_waiting_and_returns_memory_when_done(lw_scope *s) {
    _Alignas(256) static float memory[80] = {[67] = 1, 2, 3};
    int deletions = 0;
    dlpack_versioned tensor = {DLPACK_MAJOR, .context = &deletions, .deleter = count_deletion};
    tensor.tensor =
        (dlpack_tensor){&memory[69], DLPACK_CUDA, 0, 1, 2, 32, 1, (int64_t[]){3}, (int64_t[]){-1}};
    *stand_in("is_stalled") = true;
    size_t mark = lw_scope_mark(s);
    lw_array *x = lw_from_dlpack_on_stream(s, &tensor, 0x5000);
    CHECK(x->device == gpu && buffer_is_borrowed(x->owner) && gpu_offset(x->owner, x->data) == 20);
    CHECK(*stand_in("awaited_stream") == 0x5000 &&
          *stand_in("waiting_stream") == (long)cuda_stream(gpu));
    add(s, x->owner, 6, 10);
    lw_scope_rewind(s, mark, NULL, 0);
    CHECK(deletions == 0 && memory[69] == 3);
    *stand_in("is_stalled") = false;
    gpu_wait(s, gpu);
    CHECK(deletions == 1 && memory[69] == 13);

    tensor.tensor.byte_offset = 2;
    lw_from_dlpack(s, &tensor);
    CHECK_ERROR(s, LW_ERROR_VALUE, "aligned to 4 bytes");
    tensor.tensor.byte_offset = 0;
    tensor.tensor.device_id = 1;
    lw_from_dlpack(s, &tensor);
    CHECK_ERROR(s, LW_ERROR_DEVICE, "cannot use cuda:1");
    CHECK(deletions == 3);
}

/* The consumer's stream may be reading after it has called the deleter. */
static void exported_memory_is_never_reused(lw_scope *s) {
    gpu_trim_memory(s, gpu);
    long allocations = *stand_in("allocations"), waits = *stand_in("host_waits");
    size_t mark = lw_scope_mark(s);
    for (int i = 1; i <= 200; i++) {
        lw_array *x = lw_to_device(s, random_array(s, LW_FLOAT32, 1, (lw_dim[]){5}), "cuda:0");
        dlpack_versioned *tensor = lw_to_dlpack(s, x);
        CHECK(tensor->tensor.device_type == DLPACK_CUDA && tensor->tensor.data == x->data);
        CHECK(!buffer_is_borrowed(x->owner) && *stand_in("allocations") == allocations + i);
        CHECK(i > 50 || *stand_in("host_waits") == waits);
        tensor->deleter(tensor);
        lw_scope_rewind(s, mark, NULL, 0);
    }
    CHECK(*stand_in("waiting_stream") == DLPACK_DEFAULT_STREAM &&
          *stand_in("awaited_stream") == (long)cuda_stream(gpu));
    CHECK(*stand_in("bytes") <= 64L * 512);
}

static void nothing_has_leaked(lw_scope *s) {
    gpu_trim_memory(s, gpu);
    CHECK(*stand_in("bytes") == 0 && *stand_in("events") == 0);
    CHECK(*stand_in("modules") == GPU_CACHED_KERNELS && *stand_in("contexts_entered") == 0);
}

const test tests[] = {TEST(opens_a_device),
                      TEST(launches_with_its_arguments),
                      TEST(small_uploads_wait_only_when_the_ring_is_full),
                      TEST(memory_is_reused_and_given_back),
                      TEST(work_goes_on_after_running_out_of_memory),
                      TEST(any_allocation_on_the_host_may_fail),
                      TEST(the_kernel_cache_is_bounded),
                      TEST(a_wait_can_be_cancelled_and_reports_faults),
                      TEST(threads_share_a_device),
                      TEST(a_forked_child_gets_an_error),
                      TEST(imports_without_waiting_and_returns_memory_when_done),
                      TEST(exported_memory_is_never_reused),
                      TEST(nothing_has_leaked),
                      {0}};
