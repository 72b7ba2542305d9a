/* What a lane kernel is asked to do. Plain enough for C, OpenCL C and CUDA C to share. */
#ifndef LANEWISE_KERNELS_LANE_PROBLEM_H
#define LANEWISE_KERNELS_LANE_PROBLEM_H

/* Each kernel with its arguments, inputs first. Matrices are row-major, and k = min(m, n). Every
 * argument is made of real lanes: a complex one is two arguments, and a status is a small whole
 * number. Inputs are never written, and every element of every output is. */
typedef enum {
    LANE_MATMUL,   /* a[m][depth], b[depth][n] -> c[m][n] */
    LANE_EIGVALSH, /* a[n][n] -> status, w[n] */
    LANE_EIGH,     /* a[n][n] -> status, w[n], v[n][n] */
    LANE_SVDVALS,  /* a[m][n] -> status, s[k] */
    LANE_SVD,      /* a[m][n] -> status, s[k], u[m][k or m], vh[k or n][n] */
    LANE_EIGVALS,  /* a[n][n] -> status, w_real[n], w_imag[n] */
    LANE_EIG,      /* a[n][n] -> status, w_real[n], w_imag[n], v_real[n][n], v_imag[n][n] */
    LANE_SOLVE,    /* a[m][m], b[m][n] -> status, x[m][n] */
    LANE_KERNEL_COUNT
} lane_kernel_id;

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
    int triangle;      /* eigh: which part of the input is read */
    int full_matrices; /* svd: whether u and vh are square */
    int balance;       /* eig: whether rows and columns are scaled first */
    int max_sweeps;    /* the most sweeps that one matrix may take in all; 0 for the default */
    float tolerance;   /* the relative size of a negligible entry; 0 for the default */
} lane_problem;

#endif
