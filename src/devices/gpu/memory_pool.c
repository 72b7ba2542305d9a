/* Drivers are slow to allocate and slower to free, so released buffers wait here by size. There is
 * one stream, so the next owner's work comes after the last one's. */
#include "devices/gpu/memory_pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/memory.h"
#include "devices/gpu/state.h"

enum { SMALLEST_BUFFER = 512, MOST_RETIRED = 64, IDLE_FRACTION = 4 };

/* Made-up addresses lie where the host has no memory, so that reading one faults. */
#define FIRST_MADE_UP_ADDRESS (UINTPTR_MAX / 256 + 1)

void gpu_pool_init(gpu_state *gpu) {
    const char *setting = getenv("LANEWISE_GPU_POOL");
    gpu->pool.is_disabled = setting && strcmp(setting, "0") == 0;
    gpu->pool.limit = gpu->device.memory_bytes;
    gpu->pool.next_address = FIRST_MADE_UP_ADDRESS;
}

/* Eight classes to each power of two, so that at most an eighth is waste. */
static int step_bits(int64_t size) { return 60 - __builtin_clzll((unsigned long long)size); }

static int64_t capacity_for(const gpu_state *gpu, int64_t size) {
    if (gpu->pool.is_disabled) return size > 0 ? size : 1;
    if (size <= SMALLEST_BUFFER) return SMALLEST_BUFFER;
    int64_t rounded = round_up(size, INT64_C(1) << step_bits(size));
    return rounded < gpu->device.largest_allocation ? rounded : gpu->device.largest_allocation;
}

/* Rounding up keeps a device's largest allocation apart from the class below it. */
static gpu_buffer **idle_list(gpu_pool *pool, int64_t capacity) {
    int bits = step_bits(capacity);
    return &pool->idle[8 * (int64_t)bits + ((capacity - 1) >> bits)];
}

static void push(gpu_buffer **list, gpu_buffer *b) {
    b->next = *list;
    *list = b;
}

static gpu_buffer *pop(gpu_buffer **list) {
    gpu_buffer *b = *list;
    if (b) *list = b->next;
    return b;
}

/* Counts memory as taken from the driver or given back, unless that would pass the limit. */
static bool account(gpu_state *gpu, int64_t bytes) {
    pthread_mutex_lock(&gpu->mutex);
    bool fits = bytes <= 0 || bytes <= gpu->pool.limit - gpu->pool.held_bytes;
    if (fits) gpu->pool.held_bytes += bytes;
    pthread_mutex_unlock(&gpu->mutex);
    return fits;
}

static void discard(gpu_buffer *b) {
    b->gpu->driver->deallocate(&b->gpu->session, b->memory);
    account(b->gpu, -b->capacity);
    memory_free(b);
}

static void recycle(object *self) {
    gpu_buffer *b = (gpu_buffer *)self;
    gpu_state *gpu = b->gpu;
    if (gpu_is_inherited(gpu)) {
        memory_free(b);
    } else if (gpu->pool.is_disabled) {
        discard(b);
    } else {
        pthread_mutex_lock(&gpu->mutex);
        push(b->header.is_lent ? &gpu->pool.retired : idle_list(&gpu->pool, b->capacity), b);
        gpu->pool.retired_count += b->header.is_lent;
        gpu->pool.idle_bytes += b->capacity;
        pthread_mutex_unlock(&gpu->mutex);
    }
}

/* Frees the retired buffers, and perhaps the idle ones. The wait is the part that can be cancelled,
 * and it brings back what was borrowed. */
static void trim(lw_scope *s, gpu_state *gpu, bool includes_idle) {
    gpu_pool *pool = &gpu->pool;
    gpu_wait(s, &gpu->device);
    if (!scope_ok(s)) return;
    gpu_buffer *unwanted = NULL, *b;
    pthread_mutex_lock(&gpu->mutex);
    while ((b = pop(&pool->retired))) push(&unwanted, b);
    pool->retired_count = 0;
    for (int i = 0; includes_idle && i < GPU_SIZE_CLASSES; i++)
        while ((b = pop(&pool->idle[i]))) push(&unwanted, b);
    for (b = unwanted; b; b = b->next) pool->idle_bytes -= b->capacity;
    pthread_mutex_unlock(&gpu->mutex);
    begin_long_work(s);
    while ((b = pop(&unwanted))) discard(b);
    end_long_work(s);
}

bool gpu_pool_makes_room(lw_scope *s, gpu_state *gpu) {
    if (s->status != LW_ERROR_MEMORY) return false;
    pthread_mutex_lock(&gpu->mutex);
    bool has_idle = gpu->pool.idle_bytes > 0;
    pthread_mutex_unlock(&gpu->mutex);
    if (!has_idle) return false;
    s->status = LW_OK;
    trim(s, gpu, true);
    return scope_ok(s);
}

/* NULL, with no error, if the device is full. */
static gpu_buffer *allocate_fresh(lw_scope *s, gpu_state *gpu, int64_t capacity) {
    gpu_buffer *b = memory_allocate(s, sizeof *b);
    if (!b) return NULL;
    *b = (gpu_buffer){.gpu = gpu, .capacity = capacity};
    if (account(gpu, capacity)) {
        b->memory = gpu->driver->allocate(s, &gpu->session, capacity);
        if (!b->memory) account(gpu, -capacity);
    }
    if (!b->memory) {
        memory_free(b);
        return NULL;
    }
    pthread_mutex_lock(&gpu->mutex);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is ever read through it
    b->address = gpu->driver->has_addresses ? b->memory : (char *)gpu->pool.next_address;
    gpu->pool.next_address += (uintptr_t)round_up(capacity, SMALLEST_BUFFER);
    pthread_mutex_unlock(&gpu->mutex);
    return b;
}

static gpu_buffer *obtain(lw_scope *s, gpu_state *gpu, int64_t capacity) {
    gpu_pool *pool = &gpu->pool;
    pthread_mutex_lock(&gpu->mutex);
    gpu_buffer *b = pool->is_disabled ? NULL : pop(idle_list(pool, capacity));
    if (b) pool->idle_bytes -= capacity;
    bool hoards = pool->idle_bytes > pool->limit / IDLE_FRACTION;
    bool has_many_retired = pool->retired_count >= MOST_RETIRED;
    pthread_mutex_unlock(&gpu->mutex);
    if (b) return b;
    if (hoards || has_many_retired) trim(s, gpu, hoards);
    b = allocate_fresh(s, gpu, capacity);
    if (b) return b;
    trim(s, gpu, true);
    return allocate_fresh(s, gpu, capacity);
}

object *gpu_allocate(lw_scope *s, const device *d, int64_t size, char **address) {
    gpu_state *gpu = gpu_state_of(d);
    if (!gpu_check(s, gpu)) return NULL;
    gpu_pool_repay(gpu);
    bool is_possible = size >= 0 && size <= d->largest_allocation;
    gpu_buffer *b = is_possible ? obtain(s, gpu, capacity_for(gpu, size)) : NULL;
    if (!b) {
        int64_t used = gpu_memory_usage(s, d).used_bytes;
        scope_fail(s, LW_ERROR_MEMORY,
                   "out of memory on %s: cannot allocate %" PRId64 " bytes, with %" PRId64
                   " in use and at most %" PRId64
                   " in one array; use smaller arrays, or give vmap a chunk_size",
                   d->name, size, used, d->largest_allocation);
        return NULL;
    }
    object_init(&b->header.counted, recycle);
    *address = b->address;
    return &b->header.counted;
}

int64_t gpu_offset(const object *buffer, const char *address) {
    return (int64_t)((uintptr_t)address - (uintptr_t)((const gpu_buffer *)buffer)->address);
}

/* Other libraries' memory */

/* A device that has failed will not read the memory either. */
static bool is_finished_with(gpu_buffer *b) {
    lw_scope quiet;
    scope_init(&quiet, NULL);
    return b->gpu->driver->has_passed(&quiet, &b->gpu->session, b->last_use) || !scope_ok(&quiet);
}

static void give_back(gpu_buffer *b) {
    if (b->last_use) b->gpu->driver->unmark(&b->gpu->session, b->last_use);
    object_release(b->lender);
    memory_free(b);
}

void gpu_pool_repay(gpu_state *gpu) {
    gpu_buffer *finished = NULL, *b;
    pthread_mutex_lock(&gpu->mutex);
    for (gpu_buffer **link = &gpu->pool.owed; *link;)
        if (is_finished_with(*link))
            push(&finished, pop(link));
        else
            link = &(*link)->next;
    pthread_mutex_unlock(&gpu->mutex);
    while ((b = pop(&finished))) give_back(b);
}

static void release_borrowed(object *self) {
    gpu_buffer *b = (gpu_buffer *)self;
    gpu_state *gpu = b->gpu;
    lw_scope quiet;
    scope_init(&quiet, NULL);
    if (!gpu_is_inherited(gpu)) b->last_use = gpu->driver->mark(&quiet, &gpu->session);
    if (!b->last_use || is_finished_with(b)) {
        give_back(b);
        return;
    }
    pthread_mutex_lock(&gpu->mutex);
    push(&gpu->pool.owed, b);
    pthread_mutex_unlock(&gpu->mutex);
}

object *gpu_borrow(lw_scope *s, const device *d, char *address, object *lender) {
    gpu_buffer *b = memory_allocate(s, sizeof *b);
    if (!b) {
        object_release(lender);
        return NULL;
    }
    *b = (gpu_buffer){.header.is_borrowed = true, .gpu = gpu_state_of(d), .lender = lender};
    b->memory = b->address = address;
    object_init(&b->header.counted, release_borrowed);
    return &b->header.counted;
}

void gpu_lend(object *buffer) { ((gpu_buffer *)buffer)->header.is_lent = true; }

/* Controls */

gpu_usage gpu_memory_usage(lw_scope *s, const device *d) {
    gpu_state *gpu = gpu_state_of(d);
    if (!gpu_check(s, gpu)) return (gpu_usage){0};
    pthread_mutex_lock(&gpu->mutex);
    gpu_usage usage = {gpu->pool.held_bytes - gpu->pool.idle_bytes, gpu->pool.idle_bytes};
    pthread_mutex_unlock(&gpu->mutex);
    return usage;
}

void gpu_trim_memory(lw_scope *s, const device *d) { trim(s, gpu_state_of(d), true); }

void gpu_limit_memory(lw_scope *s, const device *d, int64_t bytes) {
    gpu_state *gpu = gpu_state_of(d);
    trim(s, gpu, true);
    if (!scope_ok(s)) return;
    pthread_mutex_lock(&gpu->mutex);
    gpu->pool.limit = bytes < 0 ? d->memory_bytes : bytes;
    pthread_mutex_unlock(&gpu->mutex);
}
