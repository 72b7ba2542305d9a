/* The parts of cuBLAS, cuSOLVER and MAGMA that are used, in the form of shared_library.h. */
#ifndef LANEWISE_DEVICES_GPU_LIBRARIES_API_H
#define LANEWISE_DEVICES_GPU_LIBRARIES_API_H

// clang-format off
#define LIBRARY_TYPES(X) \
    X(cudaStream_t, void *) X(cudaDataType, int) \
    X(cublasHandle_t, void *) X(cublasStatus_t, int) X(cublasOperation_t, int) \
    X(cublasComputeType_t, int) X(cublasGemmAlgo_t, int) X(cublasFillMode_t, int) \
    X(cusolverDnHandle_t, void *) X(cusolverDnParams_t, void *) X(cusolverStatus_t, int) \
    X(cusolverEigMode_t, int)

#define LIBRARY_CONSTANTS(X) \
    X(CUDA_R_32F, 0) \
    X(CUDA_R_64F, 1) \
    X(CUDA_C_32F, 4) \
    X(CUDA_C_64F, 5) \
    X(CUBLAS_STATUS_ALLOC_FAILED, 3) \
    X(CUBLAS_OP_N, 0) \
    X(CUBLAS_OP_T, 1) \
    X(CUBLAS_FILL_MODE_LOWER, 0) \
    X(CUBLAS_COMPUTE_32F_PEDANTIC, 69) \
    X(CUBLAS_COMPUTE_64F, 70) \
    X(CUBLAS_GEMM_DEFAULT, -1) \
    X(CUSOLVER_STATUS_ALLOC_FAILED, 2) \
    X(CUSOLVER_EIG_MODE_NOVECTOR, 0) \
    X(CUSOLVER_EIG_MODE_VECTOR, 1)

#define CUBLAS_FUNCTIONS(X) \
    X(cublasStatus_t, cublasCreate, _v2, (cublasHandle_t *handle)) \
    X(cublasStatus_t, cublasSetStream, _v2, (cublasHandle_t handle, cudaStream_t stream)) \
    X(cublasStatus_t, cublasGemmStridedBatchedEx, , ( \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
        int m, int n, int k, const void *alpha, \
        const void *a, cudaDataType a_type, int lda, long long a_stride, \
        const void *b, cudaDataType b_type, int ldb, long long b_stride, const void *beta, \
        void *c, cudaDataType c_type, int ldc, long long c_stride, \
        int count, cublasComputeType_t computed, cublasGemmAlgo_t algorithm))

#define CUSOLVER_FUNCTIONS(X) \
    X(cusolverStatus_t, cusolverDnCreate, , (cusolverDnHandle_t *handle)) \
    X(cusolverStatus_t, cusolverDnSetStream, , (cusolverDnHandle_t handle, cudaStream_t stream)) \
    X(cusolverStatus_t, cusolverDnCreateParams, , (cusolverDnParams_t *params)) \
    X(cusolverStatus_t, cusolverDnXsyevd_bufferSize, , (SYEVD_PROBLEM(const), WORKSPACE_SIZES)) \
    X(cusolverStatus_t, cusolverDnXsyevd, , (SYEVD_PROBLEM(), WORKSPACES)) \
    X(cusolverStatus_t, cusolverDnXgesvd_bufferSize, , (GESVD_PROBLEM(const), WORKSPACE_SIZES)) \
    X(cusolverStatus_t, cusolverDnXgesvd, , (GESVD_PROBLEM(), WORKSPACES))

/* From cuSOLVER 11.7.1 on. */
#define CUSOLVER_EIG_FUNCTIONS(X) \
    X(cusolverStatus_t, cusolverDnXgeev_bufferSize, , (GEEV_PROBLEM(const), WORKSPACE_SIZES)) \
    X(cusolverStatus_t, cusolverDnXgeev, , (GEEV_PROBLEM(), WORKSPACES))

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a qualifier
#define SYEVD_PROBLEM(access) \
    cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverEigMode_t jobz, \
    cublasFillMode_t uplo, int64_t n, cudaDataType a_type, access void *a, int64_t lda, \
    cudaDataType w_type, access void *w, cudaDataType computed
#define GESVD_PROBLEM(access) \
    cusolverDnHandle_t handle, cusolverDnParams_t params, signed char jobu, signed char jobvt, \
    int64_t m, int64_t n, cudaDataType a_type, access void *a, int64_t lda, \
    cudaDataType s_type, access void *s, cudaDataType u_type, access void *u, int64_t ldu, \
    cudaDataType vt_type, access void *vt, int64_t ldvt, cudaDataType computed
#define GEEV_PROBLEM(access) \
    cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverEigMode_t jobvl, \
    cusolverEigMode_t jobvr, int64_t n, cudaDataType a_type, access void *a, int64_t lda, \
    cudaDataType w_type, access void *w, cudaDataType vl_type, access void *vl, int64_t ldvl, \
    cudaDataType vr_type, access void *vr, int64_t ldvr, cudaDataType computed
// NOLINTEND(bugprone-macro-parentheses)
#define WORKSPACE_SIZES size_t *device_bytes, size_t *host_bytes
#define WORKSPACES void *on_device, size_t device_bytes, void *on_host, size_t host_bytes, int *info

/* MAGMA's usual build, whose integers have 32 bits. Its arrays are on the host. */
#define MAGMA_CONSTANTS(X) X(MagmaNoVec, 301) X(MagmaVec, 302)

#define MAGMA_FUNCTIONS(X) \
    X(int, magma_init, , (void)) \
    X(int, magma_sgeev, , (MAGMA_REAL_GEEV)) \
    X(int, magma_dgeev, , (MAGMA_REAL_GEEV)) \
    X(int, magma_cgeev, , (MAGMA_COMPLEX_GEEV)) \
    X(int, magma_zgeev, , (MAGMA_COMPLEX_GEEV))

#define MAGMA_REAL_GEEV \
    int jobvl, int jobvr, int n, void *a, int lda, void *wr, void *wi, void *vl, int ldvl, \
    void *vr, int ldvr, void *work, int lwork, int *info
#define MAGMA_COMPLEX_GEEV \
    int jobvl, int jobvr, int n, void *a, int lda, void *w, void *vl, int ldvl, \
    void *vr, int ldvr, void *work, int lwork, void *rwork, int *info
// clang-format on

#endif
