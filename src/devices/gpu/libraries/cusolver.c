/* One matrix through cuSOLVER: to the device, a query for workspace, the call, and back. */
#include <string.h>

#include "base/checked.h"
#include "devices/gpu/libraries/routines.h"

/* Memory on the device, which lasts until the solver's scope is rewound. */
typedef struct {
    object *buffer;
    char *address;
    int64_t size;
} room;

static room room_of(const solver *by, int64_t size) {
    room r = {.size = size};
    if (!scope_ok(by->scope)) return r;
    r.buffer = gpu_allocate(by->scope, by->device, larger(size, 1), &r.address);
    if (r.buffer) scope_adopt(by->scope, r.buffer);
    return r;
}

static room room_for(const solver *by, panel x) {
    return room_of(by, (int64_t)x.leading * x.columns * dtype_size(by->dtype));
}

static room sent(const solver *by, panel x) {
    room r = room_for(by, x);
    if (scope_ok(by->scope)) gpu_upload(by->scope, by->device, r.buffer, 0, x.data, r.size);
    return r;
}

static void fetch(const solver *by, room r, void *host) {
    if (scope_ok(by->scope) && r.size > 0)
        gpu_download(by->scope, by->device, r.buffer, 0, host, r.size);
}

typedef struct {
    size_t device_bytes, host_bytes;
    room on_device, info;
    void *on_host;
} workspace;

static bool enter(const solver *by) { return library_enter(by->scope, by->device, by->id); }

static void leave(const solver *by, const char *routine, cusolverStatus_t status) {
    library_leave(by->device, by->id);
    library_check(by->scope, routine, status, CUSOLVER_STATUS_ALLOC_FAILED);
}

static void provide(const solver *by, workspace *w) {
    w->on_device = room_of(by, (int64_t)w->device_bytes);
    w->on_host = scope_allocate(by->scope, (int64_t)w->host_bytes + 1, 1);
    w->info = room_of(by, sizeof(int));
}

/* Every routine has a twin that takes the same problem, and says how much workspace it needs. */
#define SOLVE(by, w, functions, routine, ...)                                                      \
    do {                                                                                           \
        const library *own = (by)->library;                                                        \
        if (enter(by))                                                                             \
            leave(by, #routine,                                                                    \
                  own->functions.routine##_bufferSize(own->handle, own->params, __VA_ARGS__,       \
                                                      &(w).device_bytes, &(w).host_bytes));        \
        provide(by, &(w));                                                                         \
        if (enter(by))                                                                             \
            leave(by, #routine,                                                                    \
                  own->functions.routine(own->handle, own->params, __VA_ARGS__,                    \
                                         (w).on_device.address, (w).device_bytes, (w).on_host,     \
                                         (w).host_bytes, (int *)(w).info.address));                \
    } while (0)

/* This waits for the routine, which may be using the host's workspace until then. */
static int info_of(const solver *by, const workspace *w) {
    int info = 0;
    fetch(by, w->info, &info);
    return info;
}

static cusolverEigMode_t mode_for(bool with_vectors) {
    return with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

static int64_t real_size(const solver *by) { return dtype_size(dtype_real_part(by->dtype)); }

int cusolver_eig(const solver *by, panel a, void *values, panel vectors) {
    int64_t n = a.rows, size = real_size(by);
    cudaDataType type = cuda_type_of(by->dtype);
    room matrix = sent(by, a), w = room_of(by, 2 * n * size), v = room_for(by, vectors);
    workspace work = {0};
    SOLVE(by, work, cusolver_eig, cusolverDnXgeev, mode_for(false), mode_for(vectors.columns > 0),
          n, type, matrix.address, a.leading, cuda_type_of(dtype_complex(by->dtype)), w.address,
          type, NULL, n, type, v.address, vectors.leading, type);
    int info = info_of(by, &work);
    fetch(by, v, vectors.data);

    bool is_real = !dtype_is(by->dtype, KIND_COMPLEX);
    char *pairs = is_real ? scope_allocate(by->scope, w.size, 1) : values;
    fetch(by, w, pairs);
    for (int64_t i = 0; is_real && scope_ok(by->scope) && i < 2 * n; i++)
        memcpy((char *)values + (i % 2 * n + i / 2) * size, pairs + i * size, (size_t)size);
    return info;
}

int cusolver_eigh(const solver *by, panel a, void *values, bool with_vectors) {
    cudaDataType type = cuda_type_of(by->dtype), real = cuda_type_of(dtype_real_part(by->dtype));
    room matrix = sent(by, a), w = room_of(by, a.rows * real_size(by));
    workspace work = {0};
    SOLVE(by, work, cusolver, cusolverDnXsyevd, mode_for(with_vectors), CUBLAS_FILL_MODE_LOWER,
          a.rows, type, matrix.address, a.leading, real, w.address, type);
    int info = info_of(by, &work);
    fetch(by, w, values);
    if (with_vectors) fetch(by, matrix, a.data);
    return info;
}

int cusolver_svd(const solver *by, panel a, void *values, panel u, panel vh) {
    cudaDataType type = cuda_type_of(by->dtype), real = cuda_type_of(dtype_real_part(by->dtype));
    signed char job = u.columns == 0 ? 'N' : u.columns == a.rows ? 'A' : 'S';
    room matrix = sent(by, a), s = room_of(by, a.columns * real_size(by));
    room left = room_for(by, u), right = room_for(by, vh);
    workspace work = {0};
    SOLVE(by, work, cusolver, cusolverDnXgesvd, job, job, a.rows, a.columns, type, matrix.address,
          a.leading, real, s.address, type, left.address, u.leading, type, right.address,
          vh.leading, type);
    int info = info_of(by, &work);
    fetch(by, s, values);
    fetch(by, left, u.data);
    fetch(by, right, vh.data);
    return info;
}
