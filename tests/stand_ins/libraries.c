/* Stands in for cuBLAS, cuSOLVER and MAGMA over the stand-in driver, whose device memory is the
 * host's. It is compiled against NVIDIA's headers, and computes with the LAPACK named by
 * LAPACK_FILE. Each routine prints its name, and aborts if it is called wrongly.
 *
 * STAND_IN_STATUS is returned by the routine that STAND_IN_FAILING names, and STAND_IN_INFO is the
 * info of every decomposition. WITHOUT_XGEEV makes it an older cuSOLVER. */
#undef NDEBUG
#include <assert.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/gpu/libraries/api.h"

#ifndef LAPACK_FILE
#    define LAPACK_FILE "liblapack.so.3"
#endif

// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

enum { DEVICE_BYTES = 1000, HOST_BYTES = 300, WORK_LENGTH = 200000 };

/* Routines are called one at a time. */
static double work[2 * WORK_LENGTH], reals[WORK_LENGTH];

static int setting(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static int called(const char *routine) {
    printf("%s\n", routine);
    fflush(stdout);
    const char *failing = getenv("STAND_IN_FAILING");
    return failing && strcmp(failing, routine) == 0 ? setting("STAND_IN_STATUS") : 0;
}

/* The driver refuses this unless the context is current and the stream is the device's. */
static void catch_up(cudaStream_t stream) { assert(cuStreamSynchronize(stream) == 0); }

static bool is_real(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_R_64F; }
static bool is_single(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_C_32F; }
static size_t real_size(cudaDataType type) { return is_single(type) ? 4 : 8; }
static size_t size_of(cudaDataType type) { return real_size(type) * (is_real(type) ? 1 : 2); }
static cudaDataType real_of(cudaDataType type) { return is_single(type) ? CUDA_R_32F : CUDA_R_64F; }

typedef void fortran_routine();

static fortran_routine *lapack(cudaDataType type, const char *stem) {
    char name[16];
    snprintf(name, sizeof name, "%c%s_", "zcds"[2 * is_real(type) + is_single(type)], stem);
    return (fortran_routine *)dlsym(dlopen(LAPACK_FILE, RTLD_NOW), name);
}

#define INT(x)                                                                                     \
    &(int) { (int)(x) }
#define ONE_LETTER ((size_t)1)

static void geev(cudaDataType type, bool with_vectors, int n, void *a, int lda, void *w, void *wi,
                 void *v, int ldv, int *info) {
    const char *job = with_vectors ? "V" : "N";
    if (is_real(type))
        lapack(type, "geev")("N", job, &n, a, &lda, w, wi, NULL, &n, v, &ldv, work,
                             INT(WORK_LENGTH), info, ONE_LETTER, ONE_LETTER);
    else
        lapack(type, "geev")("N", job, &n, a, &lda, w, NULL, &n, v, &ldv, work, INT(WORK_LENGTH),
                             reals, info, ONE_LETTER, ONE_LETTER);
    assert(*info == 0);
    *info = setting("STAND_IN_INFO");
}

/* cuBLAS */

struct cublasContext {
    cudaStream_t stream;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    static struct cublasContext only;
    *handle = &only;
    return called("cublasCreate");
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return 0;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void *alpha, const void *a, cudaDataType type, int lda, long long a_stride, const void *b,
    cudaDataType b_type, int ldb, long long b_stride, const void *beta, void *c,
    cudaDataType c_type, int ldc, long long c_stride, int count, cublasComputeType_t computed,
    cublasGemmAlgo_t algorithm) {
    catch_up(handle->stream);
    assert(b_type == type && c_type == type && algorithm == CUBLAS_GEMM_DEFAULT);
    assert(computed == (is_single(type) ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_64F));
    assert(lda >= (transa == CUBLAS_OP_N ? m : k) && ldb >= (transb == CUBLAS_OP_N ? k : n));
    for (size_t i = 0, size = size_of(type); i < (size_t)count; i++)
        lapack(type, "gemm")(&"NTC"[transa], &"NTC"[transb], &m, &n, &k, alpha,
                             (const char *)a + i * size * a_stride, &lda,
                             (const char *)b + i * size * b_stride, &ldb, beta,
                             (char *)c + i * size * c_stride, &ldc, ONE_LETTER, ONE_LETTER);
    return called("gemm");
}

/* cuSOLVER */

struct cusolverDnContext {
    cudaStream_t stream;
};

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
    static struct cusolverDnContext only;
    *handle = &only;
    return called("cusolverDnCreate");
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return 0;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
    *params = (cusolverDnParams_t)work;
    return 0;
}

static cusolverStatus_t give_sizes(WORKSPACE_SIZES) {
    *device_bytes = DEVICE_BYTES;
    *host_bytes = HOST_BYTES;
    return 0;
}

static void use_workspaces(cusolverDnHandle_t handle, cusolverDnParams_t params, WORKSPACES) {
    catch_up(handle->stream);
    assert(params == (cusolverDnParams_t)work);
    assert(device_bytes >= DEVICE_BYTES && host_bytes >= HOST_BYTES);
    memset(on_device, -1, DEVICE_BYTES);
    memset(on_host, -1, HOST_BYTES);
    *info = -1;
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(SYEVD_PROBLEM(const), WORKSPACE_SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXsyevd(SYEVD_PROBLEM(), WORKSPACES) {
    use_workspaces(handle, params, on_device, device_bytes, on_host, host_bytes, info);
    assert(computed == a_type && w_type == real_of(a_type));
    const char *job = jobz == CUSOLVER_EIG_MODE_VECTOR ? "V" : "N";
    const char *triangle = uplo == CUBLAS_FILL_MODE_LOWER ? "L" : "U";
    if (is_real(a_type))
        lapack(a_type, "syev")(job, triangle, INT(n), a, INT(lda), w, work, INT(WORK_LENGTH), info,
                               ONE_LETTER, ONE_LETTER);
    else
        lapack(a_type, "heev")(job, triangle, INT(n), a, INT(lda), w, work, INT(WORK_LENGTH), reals,
                               info, ONE_LETTER, ONE_LETTER);
    assert(*info == 0);
    *info = setting("STAND_IN_INFO");
    return called("Xsyevd");
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(GESVD_PROBLEM(const), WORKSPACE_SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgesvd(GESVD_PROBLEM(), WORKSPACES) {
    use_workspaces(handle, params, on_device, device_bytes, on_host, host_bytes, info);
    assert(computed == a_type && u_type == a_type && vt_type == a_type &&
           s_type == real_of(a_type));
    assert(m >= n && ldu >= m && ldvt >= n);
    if (is_real(a_type))
        lapack(a_type, "gesvd")(&jobu, &jobvt, INT(m), INT(n), a, INT(lda), s, u, INT(ldu), vt,
                                INT(ldvt), work, INT(WORK_LENGTH), info, ONE_LETTER, ONE_LETTER);
    else
        lapack(a_type, "gesvd")(&jobu, &jobvt, INT(m), INT(n), a, INT(lda), s, u, INT(ldu), vt,
                                INT(ldvt), work, INT(WORK_LENGTH), reals, info, ONE_LETTER,
                                ONE_LETTER);
    assert(*info == 0);
    *info = setting("STAND_IN_INFO");
    return called("Xgesvd");
}

#ifndef WITHOUT_XGEEV
cusolverStatus_t cusolverDnXgeev_bufferSize(GEEV_PROBLEM(const), WORKSPACE_SIZES) {
    return give_sizes(device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgeev(GEEV_PROBLEM(), WORKSPACES) {
    use_workspaces(handle, params, on_device, device_bytes, on_host, host_bytes, info);
    assert(computed == a_type && vl_type == a_type && vr_type == a_type);
    assert(jobvl == CUSOLVER_EIG_MODE_NOVECTOR && !is_real(w_type) &&
           real_of(w_type) == real_of(a_type));
    size_t size = real_size(a_type);
    char *parts = is_real(a_type) ? (char *)reals : w;
    geev(a_type, jobvr == CUSOLVER_EIG_MODE_VECTOR, (int)n, a, (int)lda, parts, parts + n * size,
         vr, (int)ldvr, info);
    for (int64_t i = 0; is_real(a_type) && i < n; i++) {
        memcpy((char *)w + 2 * i * size, parts + i * size, size);
        memcpy((char *)w + (2 * i + 1) * size, parts + (n + i) * size, size);
    }
    return called("Xgeev");
}
#endif

/* MAGMA */

int magma_init(void) { return called("magma_init"); }

static int magma_geev(cudaDataType type, MAGMA_REAL_GEEV) {
    enum { LENGTH = 1234 };
    assert(cuCtxSynchronize() == 0);
    assert(jobvl == 301 && (jobvr == 301 || jobvr == 302) && ldvl >= 1 && ldvr >= n);
    if (lwork == -1) {
        if (is_single(type))
            *(float *)work = LENGTH;
        else
            *(double *)work = LENGTH;
        return *info = 0;
    }
    assert(lwork >= LENGTH);
    memset(work, -1, (size_t)lwork * size_of(type));
    geev(type, jobvr == 302, n, a, lda, wr, wi, vr, ldvr, info);
    int status = called("magma_geev");
    return *info = status ? status : *info;
}

#define REST vl, ldvl, vr, ldvr, work, lwork, info

int magma_sgeev(MAGMA_REAL_GEEV) {
    return magma_geev(CUDA_R_32F, jobvl, jobvr, n, a, lda, wr, wi, REST);
}
int magma_dgeev(MAGMA_REAL_GEEV) {
    return magma_geev(CUDA_R_64F, jobvl, jobvr, n, a, lda, wr, wi, REST);
}

int magma_cgeev(MAGMA_COMPLEX_GEEV) {
    memset(rwork, -1, 2 * (size_t)n * sizeof(float));
    return magma_geev(CUDA_C_32F, jobvl, jobvr, n, a, lda, w, NULL, REST);
}

int magma_zgeev(MAGMA_COMPLEX_GEEV) {
    memset(rwork, -1, 2 * (size_t)n * sizeof(double));
    return magma_geev(CUDA_C_64F, jobvl, jobvr, n, a, lda, w, NULL, REST);
}

// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

/* Our declarations against NVIDIA's. A function's type is compared under NVIDIA's names for types.
 */

#define SAME_TYPE(name, definition) _Static_assert(sizeof(name) == sizeof(definition), #name);
#define SAME_CONSTANT(name, value) _Static_assert((name) == (value), #name);
#define SAME_FUNCTION(result, name, version, parameters)                                           \
    _Static_assert(_Generic(name##version, result(*) parameters : 1, default : 0), #name);

LIBRARY_TYPES(SAME_TYPE)
LIBRARY_CONSTANTS(SAME_CONSTANT)
CUBLAS_FUNCTIONS(SAME_FUNCTION)
CUSOLVER_FUNCTIONS(SAME_FUNCTION)
CUSOLVER_EIG_FUNCTIONS(SAME_FUNCTION)
