/* The optional libraries of a CUDA device. Each is looked for when it is first needed. */
#ifndef LANEWISE_DEVICES_GPU_LIBRARIES_LIBRARIES_H
#define LANEWISE_DEVICES_GPU_LIBRARIES_LIBRARIES_H

#include "array/dtype.h"
#include "devices/gpu/gpu.h"
#include "devices/gpu/libraries/api.h"
#include "devices/gpu/shared_library.h"

LIBRARY_TYPES(DECLARE_TYPE)
enum { LIBRARY_CONSTANTS(DECLARE_CONSTANT) MAGMA_CONSTANTS(DECLARE_CONSTANT) };

typedef enum { LIBRARY_CUBLAS, LIBRARY_CUSOLVER, LIBRARY_MAGMA, LIBRARY_COUNT } library_id;

static inline const char *library_name(library_id id) {
    return id == LIBRARY_CUBLAS ? "cuBLAS" : id == LIBRARY_CUSOLVER ? "cuSOLVER" : "MAGMA";
}

typedef struct {
    bool is_usable;
    bool has_eig;   /* for cuSOLVER, whether `cusolver_eig` is there too */
    phrase account; /* its file, and whatever is wrong */
    void *handle, *params;
    union {
        struct {
            CUBLAS_FUNCTIONS(DECLARE_FUNCTION)
        } cublas;
        struct {
            CUSOLVER_FUNCTIONS(DECLARE_FUNCTION)
        } cusolver;
        struct {
            MAGMA_FUNCTIONS(DECLARE_FUNCTION)
        } magma;
    };
    struct {
        CUSOLVER_EIG_FUNCTIONS(DECLARE_FUNCTION)
    } cusolver_eig;
} library;

/* The outcome of the search, which is never NULL and lasts as long as the process. */
const library *library_of(lw_scope *s, const device *d, library_id id);

/* These go around calls of a usable library. They make the device current, and admit one thread at
 * a time, which must not wait for the scope's host meanwhile. Leave only if entering succeeded. */
bool library_enter(lw_scope *s, const device *d, library_id id);
void library_leave(const device *d, library_id id);

/* Turns a status other than 0 into the scope's error. */
void library_check(lw_scope *s, const char *routine, int status, int out_of_memory);

static inline cudaDataType cuda_type_of(lw_dtype dtype) {
    if (dtype_is(dtype, KIND_COMPLEX)) return dtype == LW_COMPLEX64 ? CUDA_C_32F : CUDA_C_64F;
    return dtype == LW_FLOAT32 ? CUDA_R_32F : CUDA_R_64F;
}

#endif
