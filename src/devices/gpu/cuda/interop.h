/* Sharing an open CUDA device with NVIDIA's libraries and with other frameworks. A buffer's
 * addresses there are real. */
#ifndef LANEWISE_DEVICES_GPU_CUDA_INTEROP_H
#define LANEWISE_DEVICES_GPU_CUDA_INTEROP_H

#include "devices/gpu/cuda/toolkits.h"
#include "devices/gpu/gpu.h"

/* Makes the device's primary context this thread's. If that succeeds, cuda_leave must follow. */
bool cuda_enter(lw_scope *s, const device *d);
void cuda_leave(void);

/* The device's one CUstream. */
void *cuda_stream(const device *d);
/* Work that is queued on `later` from now on waits for what `earlier` has now. The host does not.
 */
void cuda_order_streams(lw_scope *s, const device *d, void *earlier, void *later);

/* The toolkit that compiles for the device. */
const cuda_toolkit *cuda_toolkit_of(const device *d);

#endif
