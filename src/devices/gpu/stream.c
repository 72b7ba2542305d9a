/* A device's queue: copies, launches and waits. */
#include <inttypes.h>
#include <sched.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/memory.h"
#include "devices/gpu/state.h"

enum { RING_BYTES = 4 << 20, LARGEST_STAGED = 256 << 10, RING_ALIGNMENT = 64 };
enum { SPIN_TIME = 100 * MICROSECOND, LONGEST_NAP = MILLISECOND };
enum { MOST_QUEUED_KERNELS = 256 };

/* No driver can interrupt its own wait, so this polls. Naps are a small part of the time gone by.
 */
static void await_mark(lw_scope *s, gpu_state *gpu, void *mark) {
    int64_t start = clock_now();
    while (!gpu->driver->has_passed(s, &gpu->session, mark) && scope_continues(s)) {
        int64_t waited = clock_now() - start;
        if (waited < SPIN_TIME) {
            sched_yield();
            continue;
        }
        int64_t nap = waited / 32 < LONGEST_NAP ? waited / 32 : LONGEST_NAP;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        scope_poll(s);
    }
}

/* The caller has begun blocking. */
static void drain(lw_scope *s, gpu_state *gpu) {
    pthread_mutex_lock(&gpu->mutex);
    int64_t entered = gpu->ring_entered, launched = gpu->launched;
    pthread_mutex_unlock(&gpu->mutex);
    void *mark = gpu->driver->mark(s, &gpu->session);
    if (!mark) return;
    await_mark(s, gpu, mark);
    gpu->driver->unmark(&gpu->session, mark);
    pthread_mutex_lock(&gpu->mutex);
    if (scope_ok(s) && entered > gpu->ring_left) gpu->ring_left = entered;
    if (scope_ok(s) && launched > gpu->awaited) gpu->awaited = launched;
    pthread_mutex_unlock(&gpu->mutex);
}

void gpu_wait(lw_scope *s, const device *d) { gpu_download(s, d, NULL, 0, NULL, 0); }

void gpu_download(lw_scope *s, const device *d, const object *buffer, int64_t offset, void *host,
                  int64_t size) {
    gpu_state *gpu = gpu_state_of(d);
    if (!gpu_check(s, gpu)) return;
    begin_long_work(s);
    drain(s, gpu);
    if (scope_ok(s) && size > 0)
        gpu->driver->download(s, &gpu->session, ((const gpu_buffer *)buffer)->memory, offset, host,
                              size);
    end_long_work(s);
    gpu_pool_repay(gpu);
}

/* Queues the upload of a copy, unless the ring is full. */
static bool upload_through_ring(lw_scope *s, gpu_state *gpu, void *memory, int64_t offset,
                                const void *host, int64_t size) {
    pthread_mutex_lock(&gpu->mutex);
    if (!gpu->ring) gpu->ring = memory_try_allocate(RING_BYTES);
    int64_t start = gpu->ring_entered;
    if (start % RING_BYTES + size > RING_BYTES) start = round_up(start, RING_BYTES);
    int64_t end = round_up(start + size, RING_ALIGNMENT);
    bool fits = gpu->ring && end - gpu->ring_left <= RING_BYTES;
    if (fits) {
        void *copy = memcpy(gpu->ring + start % RING_BYTES, host, (size_t)size);
        gpu->driver->upload(s, &gpu->session, memory, offset, copy, size, false);
        gpu->ring_entered = end;
    }
    pthread_mutex_unlock(&gpu->mutex);
    return fits;
}

void gpu_upload(lw_scope *s, const device *d, const object *buffer, int64_t offset,
                const void *host, int64_t size) {
    gpu_state *gpu = gpu_state_of(d);
    if (!gpu_check(s, gpu) || size == 0) return;
    void *memory = ((const gpu_buffer *)buffer)->memory;
    if (size <= LARGEST_STAGED && upload_through_ring(s, gpu, memory, offset, host, size)) return;
    begin_long_work(s);
    drain(s, gpu);
    if (scope_ok(s)) gpu->driver->upload(s, &gpu->session, memory, offset, host, size, true);
    end_long_work(s);
}

/* A long loop would otherwise fill memory with launches, which no Ctrl-C can take back. */
static void await_room_in_queue(lw_scope *s, gpu_state *gpu) {
    pthread_mutex_lock(&gpu->mutex);
    bool is_full = gpu->launched - gpu->awaited >= MOST_QUEUED_KERNELS;
    pthread_mutex_unlock(&gpu->mutex);
    if (is_full) gpu_wait(s, &gpu->device);
}

void gpu_launch(lw_scope *s, gpu_kernel *kernel, int64_t group_count, int group_size,
                int argument_count, const gpu_argument *arguments) {
    if (!scope_ok(s) || !gpu_check(s, kernel->gpu) || group_count == 0) return;
    gpu_state *gpu = kernel->gpu;
    if (group_count > INT32_MAX || group_size > kernel->code.largest_group ||
        argument_count > GPU_MOST_ARGUMENTS) {
        scope_fail(s, LW_ERROR_DEVICE,
                   "%s cannot launch %" PRId64 " groups of %d threads with %d arguments",
                   gpu->device.name, group_count, group_size, argument_count);
        return;
    }
    if (gpu->driver->has_endless_queue) await_room_in_queue(s, gpu);
    if (!scope_ok(s)) return;
    gpu_argument values[GPU_MOST_ARGUMENTS];
    for (int i = 0; i < argument_count; i++) {
        const gpu_buffer *b = (const gpu_buffer *)arguments[i].buffer;
        values[i] = b ? (gpu_argument){NULL, &b->memory, sizeof b->memory} : arguments[i];
    }
    do {
        pthread_mutex_lock(&gpu->mutex);
        gpu->driver->launch(s, &gpu->session, kernel->code, group_count, group_size, argument_count,
                            values);
        gpu->launched++;
        pthread_mutex_unlock(&gpu->mutex);
    } while (gpu_pool_makes_room(s, gpu));
}
