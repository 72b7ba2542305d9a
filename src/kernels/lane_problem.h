/* What a lane kernel is asked to do. Plain enough for C, OpenCL C and CUDA C to share. */
#ifndef LANEWISE_KERNELS_LANE_PROBLEM_H
#define LANEWISE_KERNELS_LANE_PROBLEM_H

/* Each kernel, by its identifier and the name of its text in kernels/linalg/, which lists its
 * arguments, inputs first. Matrices are row-major. Every argument is made of real lanes: a complex
 * one is two arguments, and a status or an index is a small whole number. Inputs are never written,
 * and every element of every output is. The build reads this list too. */
/* clang-format off */
#define LANE_KERNELS(X) \
    X(LANE_CHOLESKY, cholesky) \
    X(LANE_DET, det) \
    X(LANE_EIG, eig) \
    X(LANE_EIGH, eigh) \
    X(LANE_EXPM, expm) \
    X(LANE_HESSENBERG, hessenberg) \
    X(LANE_LOGM, logm) \
    X(LANE_LU, lu) \
    X(LANE_MATMUL, matmul) \
    X(LANE_QR, qr) \
    X(LANE_ROOTS, roots) \
    X(LANE_SCHUR, schur) \
    X(LANE_SOLVE, solve) \
    X(LANE_SQRTM, sqrtm) \
    X(LANE_SUBSTITUTE, substitute) \
    X(LANE_SVD, svd)
/* clang-format on */

#define LANE_KERNEL_ID(id, text) id,
typedef enum { LANE_KERNELS(LANE_KERNEL_ID) LANE_KERNEL_COUNT } lane_kernel_id;

enum { LANE_MAX_ARGUMENTS = 10 };

/* These two mirror lw_linalg_status and lw_triangle, which a device compiler cannot include. */
enum {
    STATUS_OK,
    STATUS_NOT_FINITE,
    STATUS_NO_CONVERGENCE,
    STATUS_SINGULAR,
    STATUS_NOT_POSITIVE_DEFINITE,
    STATUS_NOT_HERMITIAN
};
enum { TRIANGLE_BOTH, TRIANGLE_LOWER, TRIANGLE_UPPER };

/* Any size may be zero. */
typedef struct {
    int m, n;          /* equal for an eigenproblem */
    int depth;         /* matmul: the summed size */
    int with_vectors;  /* whether the outputs go on past the values */
    int triangle;      /* which part of the input is read */
    int full_matrices; /* whether the bases are square */
    int balance;       /* eig: whether rows and columns are scaled first */
    int variant;       /* a choice that the kernel's own text defines */
    int max_sweeps;    /* the most sweeps that one matrix may take in all; 0 for the default */
    float tolerance;   /* the relative size of a negligible entry; 0 for the default */
} lane_problem;

#endif
