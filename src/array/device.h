/* What is known of a GPU. One that has been opened lasts as long as the process. */
#ifndef LANEWISE_ARRAY_DEVICE_H
#define LANEWISE_ARRAY_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { DEVICE_CUDA, DEVICE_OPENCL, DEVICE_KIND_COUNT } device_kind;

typedef struct device {
    char name[24]; /* such as "cuda:0" */
    device_kind kind;
    int ordinal;
    bool has_float64;
    int largest_group, compute_units; /* threads that can share local memory, and groups at once */
    int64_t local_bytes, memory_bytes, largest_allocation;
} device;

#endif
