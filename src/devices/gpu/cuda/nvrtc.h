/* NVIDIA's run-time compiler, which needs neither a GPU nor a driver. */
#ifndef LANEWISE_DEVICES_GPU_CUDA_NVRTC_H
#define LANEWISE_DEVICES_GPU_CUDA_NVRTC_H

#include "devices/gpu/cuda/choice.h"
#include "devices/gpu/driver.h"

/* From a toolkit's path, fills in its version and architectures, or else its fault. */
void nvrtc_probe(cuda_toolkit *toolkit);

/* All that decides a binary, apart from its source. */
void nvrtc_describe(cuda_target target, char *text, size_t capacity);

/* A CUBIN, or PTX with its final zero. */
gpu_binary nvrtc_compile(lw_scope *s, cuda_target target, const char *source);

#endif
