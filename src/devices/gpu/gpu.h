/* The GPU as the rest of the library sees it, whichever driver is behind it. Each device has one
 * stream: work is queued in order, and only a download or a wait blocks. Any thread may call. */
#ifndef LANEWISE_DEVICES_GPU_GPU_H
#define LANEWISE_DEVICES_GPU_GPU_H

#include "array/device.h"
#include "base/scope.h"

/* Never fails, and is cached. A driver that is there but unusable gives one warning. */
int gpu_count(device_kind kind);
/* By a name such as "cuda:0". On failure, NULL and an error that says why, with the remedy. */
const device *gpu_open(lw_scope *s, const char *name);
/* Whether a group's local memory is only more global memory, as on a CPU. */
bool gpu_emulates_local_memory(const device *d);

/* Memory from the device's pool, as one reference to a buffer. It may be released while queued work
 * still uses it. `address` is never NULL and is for arithmetic alone: under OpenCL it is made up.
 */
object *gpu_allocate(lw_scope *s, const device *d, int64_t size, char **address);
/* How far an address is from the start of its buffer, in bytes. */
int64_t gpu_offset(const object *buffer, const char *address);

/* The host's memory is free to change as soon as this returns. */
void gpu_upload(lw_scope *s, const device *d, const object *buffer, int64_t offset,
                const void *host, int64_t size);
/* These two wait for all queued work, without the GIL, and can be cancelled. */
void gpu_download(lw_scope *s, const device *d, const object *buffer, int64_t offset, void *host,
                  int64_t size);
void gpu_wait(lw_scope *s, const device *d);
/* An OpenCL driver may compile a queued kernel on a thread of its own, which crashes if the process
 * destroys the compiler's globals meanwhile. This waits for such work. It runs at exit, but a host
 * that can call it earlier should: a global that is made late is destroyed before it runs. */
void gpu_prepare_for_exit(void);

/* The kernel `lanewise_kernel` of a source in the device's dialect, whose includes are embedded.
 * Kernels are cached in memory and on disk. NULL on error, and else it belongs to the scope. */
typedef struct gpu_kernel gpu_kernel;
gpu_kernel *gpu_compile(lw_scope *s, const device *d, const char *source);
/* The most threads that a group of this kernel may have. */
int gpu_largest_group(const gpu_kernel *kernel);

/* A pointer to the start of a buffer, or else `size` bytes passed by value. */
typedef struct {
    const object *buffer;
    const void *value;
    size_t size;
} gpu_argument;

/* One-dimensional, with fewer than 2^31 groups. It waits if the queue is long. */
void gpu_launch(lw_scope *s, gpu_kernel *kernel, int64_t group_count, int group_size,
                int argument_count, const gpu_argument *arguments);

#endif
