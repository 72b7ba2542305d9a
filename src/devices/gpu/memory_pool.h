/* What DLPack and the tests need of a device's memory, beyond gpu.h. */
#ifndef LANEWISE_DEVICES_GPU_MEMORY_POOL_H
#define LANEWISE_DEVICES_GPU_MEMORY_POOL_H

#include "devices/gpu/gpu.h"

/* A buffer that starts at `address`, on a device that has addresses. It takes over one reference to
 * `lender`, also on failure, and keeps that until queued work has finished with the memory. */
object *gpu_borrow(lw_scope *s, const device *d, char *address, object *lender);
/* Notes that other streams may use the buffer, even after its release. */
void gpu_lend(object *buffer);

typedef struct {
    int64_t used_bytes, idle_bytes;
} gpu_usage;

gpu_usage gpu_memory_usage(lw_scope *s, const device *d);
/* Gives idle memory back to the driver. */
void gpu_trim_memory(lw_scope *s, const device *d);
/* The device then counts as full at this many bytes. A negative number lifts the limit. */
void gpu_limit_memory(lw_scope *s, const device *d, int64_t bytes);

#endif
