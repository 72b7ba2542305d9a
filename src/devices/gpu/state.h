/* An open GPU, as the files behind gpu.h share it. */
#ifndef LANEWISE_DEVICES_GPU_STATE_H
#define LANEWISE_DEVICES_GPU_STATE_H

#include <pthread.h>

#include "array/buffer.h"
#include "devices/gpu/driver.h"

enum { GPU_SIZE_CLASSES = 64 * 8, GPU_CACHED_KERNELS = 1024 };

typedef struct gpu_buffer {
    buffer_header header;
    struct gpu_state *gpu;
    void *memory; /* the driver's handle */
    char *address;
    int64_t capacity;
    object *lender; /* keeps borrowed memory alive */
    void *last_use; /* a mark, once borrowed memory has been released */
    struct gpu_buffer *next;
} gpu_buffer;

typedef struct {
    gpu_buffer *idle[GPU_SIZE_CLASSES];
    gpu_buffer *retired; /* once lent, and so never used again */
    gpu_buffer *owed;    /* borrowed, and waiting for queued work to finish with them */
    int retired_count;
    int64_t held_bytes, idle_bytes, limit;
    uintptr_t next_address;
    bool is_disabled;
} gpu_pool;

typedef struct gpu_state {
    device device;
    const gpu_driver *driver;
    gpu_session session;
    /* Guards all below, and launches. It is never held while waiting for the scope's host, nor
     * taken in the child of a fork. */
    pthread_mutex_t mutex;
    gpu_pool pool;
    /* Small uploads pass through a ring. These count all the bytes that have entered and left. */
    char *ring;
    int64_t ring_entered, ring_left;
    int64_t launched, awaited;               /* kernels: all so far, and those known to have run */
    gpu_kernel *kernels[GPU_CACHED_KERNELS]; /* the last used first */
    int kernel_count;
} gpu_state;

struct gpu_kernel {
    object header;
    gpu_state *gpu;
    gpu_code code;
    size_t length;
    char source[];
};

static inline gpu_state *gpu_state_of(const device *d) { return (gpu_state *)d; }

/* Whether the driver was started by a parent of this process, which makes it unusable. */
bool gpu_is_inherited(const gpu_state *gpu);
/* Whether the scope is good and the device can be used. */
bool gpu_check(lw_scope *s, const gpu_state *gpu);

void gpu_pool_init(gpu_state *gpu);
/* Gives back the borrowed memory that queued work has finished with. */
void gpu_pool_repay(gpu_state *gpu);
/* A driver needs memory of its own, for a kernel's code and its threads' stacks. If the scope has
 * failed for lack of memory while the pool holds some, this takes the error back, empties the pool
 * and returns true, for another try. */
bool gpu_pool_makes_room(lw_scope *s, gpu_state *gpu);

#endif
