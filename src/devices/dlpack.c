#include "array/dlpack.h"

#include "array/foreign.h"
#include "base/checked.h"
#include "base/memory.h"
#include "devices/gpu/cuda/interop.h"
#include "devices/gpu/memory_pool.h"

enum { CODE_INT = 0, CODE_UINT = 1, CODE_FLOAT = 2, CODE_BFLOAT = 4, CODE_COMPLEX, CODE_BOOL };

static uint8_t type_code(lw_dtype dtype) {
    switch (dtypes[dtype].kind) {
    case KIND_BOOL: return CODE_BOOL;
    case KIND_SIGNED: return CODE_INT;
    case KIND_UNSIGNED: return CODE_UINT;
    case KIND_COMPLEX: return CODE_COMPLEX;
    default: return dtype == LW_BFLOAT16 ? CODE_BFLOAT : CODE_FLOAT;
    }
}

static const device *open_cuda(lw_scope *s, int ordinal) {
    phrase name = {0};
    phrase_append(&name, "cuda:%d", ordinal);
    return gpu_open(s, name.chars);
}

intptr_t dlpack_own_stream(lw_scope *s, int ordinal) {
    const device *d = open_cuda(s, ordinal);
    return d ? (intptr_t)cuda_stream(d) : DLPACK_NO_STREAM;
}

static void order_streams(lw_scope *s, const device *d, intptr_t earlier, intptr_t later) {
    if (earlier != DLPACK_NO_STREAM && later != DLPACK_NO_STREAM)
        cuda_order_streams(s, d, (void *)earlier, (void *)later); // NOLINT(*-int-to-ptr)
}

/* Import */

static lw_dtype dtype_of(lw_scope *s, const dlpack_tensor *t) {
    for (int i = 0; i < DTYPE_COUNT && t->lanes == 1; i++)
        if (type_code((lw_dtype)i) == t->type_code && 8 * dtypes[i].size == t->bits)
            return (lw_dtype)i;
    scope_fail(s, LW_ERROR_TYPE, "from_dlpack: no dtype has type code %d, %d bits and %d lanes",
               t->type_code, t->bits, t->lanes);
    return LW_BOOL;
}

static void describe(lw_scope *s, const dlpack_tensor *t, foreign_memory *memory,
                     int64_t *byte_strides) {
    memory->dtype = dtype_of(s, t);
    if (!rank_check(s, "from_dlpack", t->rank)) return;
    memory->data = t->data ? (char *)t->data + t->byte_offset : NULL;
    memory->rank = t->rank;
    memory->shape = t->shape;
    if (!t->strides) return;
    for (int i = 0; i < t->rank; i++)
        byte_strides[i] = saturating_multiply(t->strides[i], dtype_size(memory->dtype));
    memory->strides = byte_strides;
}

static const device *device_of(lw_scope *s, const dlpack_tensor *t, const foreign_memory *memory) {
    if (t->device_type == DLPACK_CPU || t->device_type == DLPACK_CUDA_HOST) return NULL;
    if (t->device_type != DLPACK_CUDA && t->device_type != DLPACK_CUDA_MANAGED)
        scope_fail(s, LW_ERROR_VALUE,
                   "from_dlpack: the tensor is on a device of type %d; copy it to the CPU first",
                   t->device_type);
    else if ((uintptr_t)memory->data % (uintptr_t)dtype_size(memory->dtype) != 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "from_dlpack: on a GPU, the data of a %s tensor must be aligned to %d bytes",
                   lw_dtype_name(memory->dtype), dtype_size(memory->dtype));
    return open_cuda(s, t->device_id);
}

/* Kernels are given the start of a buffer, which is aligned and lies below all its elements. */
static void move_to_device(lw_scope *s, lw_array *x, const device *d) {
    enum { ALIGNMENT = 256 };
    char *lowest = x->data;
    for (int i = 0; i < x->rank; i++) lowest += smaller((x->shape[i] - 1) * x->strides[i], 0);
    x->owner = gpu_borrow(s, d, lowest - (uintptr_t)lowest % ALIGNMENT, x->owner);
    x->device = d;
}

static lw_array *import(lw_scope *s, const dlpack_tensor *t, intptr_t stream,
                        void (*release)(void *), void *user) {
    foreign_memory memory = {.release = release, .user = user};
    int64_t byte_strides[LW_MAX_RANK];
    if (scope_ok(s)) describe(s, t, &memory, byte_strides);
    const device *d = scope_ok(s) ? device_of(s, t, &memory) : NULL;
    lw_array *x = array_import(s, "from_dlpack", &memory);
    if (!d || !scope_ok(s)) return x;
    move_to_device(s, x, d);
    order_streams(s, d, stream, (intptr_t)cuda_stream(d));
    return scope_ok(s) ? x : poison;
}

static void release_versioned(void *user) {
    dlpack_versioned *managed = user;
    if (managed->deleter) managed->deleter(managed);
}

static void release_legacy(void *user) {
    dlpack_legacy *managed = user;
    if (managed->deleter) managed->deleter(managed);
}

lw_array *lw_from_dlpack(lw_scope *s, dlpack_versioned *tensor) {
    return lw_from_dlpack_on_stream(s, tensor, DLPACK_DEFAULT_STREAM);
}

lw_array *lw_from_dlpack_on_stream(lw_scope *s, dlpack_versioned *tensor, intptr_t stream) {
    if (!tensor) {
        scope_fail(s, LW_ERROR_VALUE, "from_dlpack: the tensor is NULL");
        return poison;
    }
    if (tensor->major != DLPACK_MAJOR)
        scope_fail(s, LW_ERROR_VALUE, "from_dlpack: the tensor is of DLPack %u; this reads %d",
                   tensor->major, DLPACK_MAJOR);
    return import(s, &tensor->tensor, stream, release_versioned, tensor);
}

lw_array *array_from_legacy_dlpack(lw_scope *s, dlpack_legacy *managed, intptr_t stream) {
    return import(s, &managed->tensor, stream, release_legacy, managed);
}

/* Export */

typedef struct {
    union {
        dlpack_versioned versioned;
        dlpack_legacy legacy;
    };
    int64_t strides[];
} exported;

static void lend(lw_scope *s, lw_array *x, intptr_t stream) {
    if (x->device->kind != DEVICE_CUDA) {
        scope_fail(s, LW_ERROR_VALUE,
                   "to_dlpack: memory on %s cannot be shared; copy the array to the CPU first",
                   x->device->name);
        return;
    }
    gpu_lend(x->owner);
    order_streams(s, x->device, (intptr_t)cuda_stream(x->device), stream);
}

/* Fills in `t`, whose context must then hold a reference to the array. */
static exported *begin_export(lw_scope *s, lw_array *x, intptr_t stream, dlpack_tensor *t) {
    if (!array_check_concrete(s, "to_dlpack", x)) return NULL;
    int size = dtype_size(x->dtype);
    for (int i = 0; i < x->rank; i++)
        if (x->strides[i] % size != 0)
            scope_fail(s, LW_ERROR_VALUE,
                       "to_dlpack: strides %s are not whole elements of %d bytes; export a copy",
                       shape_phrase(x->rank, x->strides).chars, size);
    if (x->device) lend(s, x, stream);
    exported *e = memory_allocate(s, (int64_t)(sizeof *e + (size_t)x->rank * sizeof(int64_t)));
    if (!e) return NULL;
    for (int i = 0; i < x->rank; i++) e->strides[i] = x->strides[i] / size;
    *t = (dlpack_tensor){.data = x->data,
                         .device_type = x->device ? DLPACK_CUDA : DLPACK_CPU,
                         .device_id = x->device ? x->device->ordinal : 0,
                         .rank = x->rank,
                         .type_code = type_code(x->dtype),
                         .bits = (uint8_t)(8 * size),
                         .lanes = 1,
                         .shape = x->shape,
                         .strides = e->strides};
    return e;
}

static void delete_versioned(dlpack_versioned *self) {
    lw_release(self->context);
    memory_free(self);
}

static void delete_legacy(dlpack_legacy *self) {
    lw_release(self->context);
    memory_free(self);
}

dlpack_versioned *lw_to_dlpack(lw_scope *s, lw_array *x) {
    return lw_to_dlpack_on_stream(s, x, DLPACK_DEFAULT_STREAM);
}

dlpack_versioned *lw_to_dlpack_on_stream(lw_scope *s, lw_array *x, intptr_t stream) {
    dlpack_tensor t;
    exported *e = begin_export(s, x, stream, &t);
    if (!e) return NULL;
    e->versioned = (dlpack_versioned){
        DLPACK_MAJOR, 0, object_retain(&x->header), delete_versioned, DLPACK_READ_ONLY, t};
    return &e->versioned;
}

dlpack_legacy *array_to_legacy_dlpack(lw_scope *s, lw_array *x, intptr_t stream) {
    dlpack_tensor t;
    exported *e = begin_export(s, x, stream, &t);
    if (!e) return NULL;
    e->legacy = (dlpack_legacy){t, object_retain(&x->header), delete_legacy};
    return &e->legacy;
}
