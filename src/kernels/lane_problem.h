/* What a lane kernel is asked to do. Plain enough for C, OpenCL C and CUDA C to share. */
#ifndef LANEWISE_KERNELS_LANE_PROBLEM_H
#define LANEWISE_KERNELS_LANE_PROBLEM_H

/* Each kernel, by its identifier and the name of its text in kernels/linalg/, with its arguments,
 * inputs first. Matrices are row-major, and k = min(m, n). Every argument is made of real lanes: a
 * complex one is two arguments, and a status or an index is a small whole number. Inputs are never
 * written, and every element of every output is. The build reads this list too. */
/* clang-format off */
#define LANE_KERNELS(X)                                                                            \
    /* a[n][n] -> status, complex w[n]; with vectors, complex v[n][n] */                           \
    X(LANE_EIG, eig)                                                                               \
    /* a[n][n] -> status, real w[n]; with vectors, v[n][n] */                                      \
    X(LANE_EIGH, eigh)                                                                             \
    /* a[m][depth], b[depth][n] -> c[m][n] */                                                      \
    X(LANE_MATMUL, matmul)                                                                         \
    /* a[m][m], b[m][n] -> status, x[m][n] */                                                      \
    X(LANE_SOLVE, solve)                                                                           \
    /* a[m][n] -> status, real s[k]; with vectors, u[m][k or m], vh[k or n][n] */                  \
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
    int triangle;      /* eigh: which part of the input is read */
    int full_matrices; /* svd: whether u and vh are square */
    int balance;       /* eig: whether rows and columns are scaled first */
    int max_sweeps;    /* the most sweeps that one matrix may take in all; 0 for the default */
    float tolerance;   /* the relative size of a negligible entry; 0 for the default */
} lane_problem;

#endif
