/* One matrix through MAGMA, which does its own copying to the device. */
#include <limits.h>

#include "devices/gpu/libraries/routines.h"

enum { MAGMA_OUT_OF_DEVICE_MEMORY = -113 };

/* With a length of -1, this only writes the length that it wants to `work`. */
static int call_geev(const solver *by, panel a, char *values, panel v, void *work, int length,
                     void *reals) {
    if (!library_enter(by->scope, by->device, by->id)) return 0;
    const library *own = by->library;
    int job = v.columns > 0 ? MagmaVec : MagmaNoVec, n = a.rows, info = 0;
    if (dtype_is(by->dtype, KIND_COMPLEX))
        (by->dtype == LW_COMPLEX64 ? own->magma.magma_cgeev : own->magma.magma_zgeev)(
            MagmaNoVec, job, n, a.data, a.leading, values, NULL, n, v.data, v.leading, work, length,
            reals, &info);
    else
        (by->dtype == LW_FLOAT32 ? own->magma.magma_sgeev : own->magma.magma_dgeev)(
            MagmaNoVec, job, n, a.data, a.leading, values,
            values + (int64_t)n * dtype_size(by->dtype), NULL, n, v.data, v.leading, work, length,
            &info);
    library_leave(by->device, by->id);
    if (info < 0) library_check(by->scope, "MAGMA's geev", info, MAGMA_OUT_OF_DEVICE_MEMORY);
    return info;
}

int magma_eig(const solver *by, panel a, void *values, panel vectors) {
    size_t size = (size_t)dtype_size(by->dtype);
    union {
        float floats[2];
        double doubles[2];
    } answer = {.doubles = {0}};
    void *reals = scope_allocate(by->scope, a.rows, size);
    call_geev(by, a, values, vectors, &answer, -1, reals);
    double wanted = dtype_real_part(by->dtype) == LW_FLOAT32 ? answer.floats[0] : answer.doubles[0];
    wanted += wanted / 1024 + 1; /* a float may have rounded it down */
    int length = wanted < INT_MAX ? (int)wanted : INT_MAX;
    return call_geev(by, a, values, vectors, scope_allocate(by->scope, length, size), length,
                     reals);
}
