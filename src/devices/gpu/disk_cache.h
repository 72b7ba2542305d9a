/* Compiled kernels, kept between processes. Nothing here fails: an entry that is missing, damaged
 * or cannot be written only costs a compilation. */
#ifndef LANEWISE_DEVICES_GPU_DISK_CACHE_H
#define LANEWISE_DEVICES_GPU_DISK_CACHE_H

#include <limits.h>

#include "devices/gpu/driver.h"

/* False if the cache is turned off, or has no home. The folder need not exist yet. */
bool disk_cache_folder(char folder[PATH_MAX]);

/* No bytes if there is no sound entry. */
gpu_binary disk_cache_read(const char *compiler, const char *source);
void disk_cache_write(const char *compiler, const char *source, gpu_binary binary);

/* Saves a source in the folder that LANEWISE_DUMP_KERNELS names, if any. */
void dump_source(const char *source, const char *extension);

#endif
