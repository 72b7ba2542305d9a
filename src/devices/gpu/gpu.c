/* PLACEHOLDER */
#include "devices/gpu/gpu.h"
int gpu_count(device_kind kind) { return 0 * kind; }
const device *gpu_open(lw_scope *s, const char *name) { scope_fail(s, LW_ERROR_DEVICE, "no %s", name); return NULL; }
object *gpu_allocate(lw_scope *s, const device *d, int64_t size, char **address) { (void)s, (void)d, (void)size, (void)address; return NULL; }
int64_t gpu_offset(const object *buffer, const char *address) { return address - (const char *)buffer; }
void gpu_upload(lw_scope *s, const device *d, const object *b, int64_t o, const void *h, int64_t n) { (void)s, (void)d, (void)b, (void)o, (void)h, (void)n; }
void gpu_download(lw_scope *s, const device *d, const object *b, int64_t o, void *h, int64_t n) { (void)s, (void)d, (void)b, (void)o, (void)h, (void)n; }
void gpu_wait(lw_scope *s, const device *d) { (void)s, (void)d; }
gpu_kernel *gpu_compile(lw_scope *s, const device *d, const char *source) { (void)s, (void)d, (void)source; return NULL; }
int gpu_largest_group(const gpu_kernel *kernel) { return !kernel; }
void gpu_launch(lw_scope *s, gpu_kernel *k, int64_t g, int z, int n, const gpu_argument *a) { (void)s, (void)k, (void)g, (void)z, (void)n, (void)a; }
