/* Launching a kernel over a batch, in as many chunks as bounded scratch memory needs. */
#ifndef LANEWISE_DEVICES_GPU_ITEMS_CHUNKS_H
#define LANEWISE_DEVICES_GPU_ITEMS_CHUNKS_H

#include "devices/gpu/run.h"

enum {
    /* The scratch of this many threads is interleaved, element by element. */
    INTERLEAVED_ITEMS = 32,
    /* Such a kernel's first parameters are the chunk's first item, its count, and the scratch. */
    CHUNK_ARGUMENTS = 3
};

typedef struct {
    gpu_kernel *kernel; /* NULL after an error */
    int group_size;     /* as wanted; the kernel may allow less */
    bool has_group_per_item;
    int64_t item_bytes; /* of scratch */
    int argument_count;
    gpu_argument *arguments; /* with room for the chunk's at the front */
} chunked_launch;

void launch_in_chunks(lw_scope *s, const gpu_job *job, chunked_launch launch);

#endif
