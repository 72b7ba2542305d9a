/* The memory layout that the DLPack standard fixes, declared here so that a build needs no header
 * of DLPack's. */
#ifndef LANEWISE_ARRAY_DLPACK_H
#define LANEWISE_ARRAY_DLPACK_H

#include "lanewise/dlpack.h"

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1, DLPACK_IS_COPY = 2 };
enum { DLPACK_CPU = 1, DLPACK_CUDA, DLPACK_CUDA_HOST, DLPACK_OPENCL, DLPACK_CUDA_MANAGED = 13 };
enum { DLPACK_NO_STREAM = -1, DLPACK_DEFAULT_STREAM = 1 };

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL for row-major */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

/* The form from before version 1, which has no way to say "read-only". */
typedef struct dlpack_legacy {
    dlpack_tensor tensor;
    void *context;
    void (*deleter)(struct dlpack_legacy *self);
} dlpack_legacy;

/* With the contracts of lw_from_dlpack_on_stream and lw_to_dlpack_on_stream. */
lw_array *array_from_legacy_dlpack(lw_scope *s, dlpack_legacy *managed, intptr_t stream);
dlpack_legacy *array_to_legacy_dlpack(lw_scope *s, lw_array *x, intptr_t stream);

/* The stream on which work for a CUDA device is queued. */
intptr_t dlpack_own_stream(lw_scope *s, int ordinal);

#endif
