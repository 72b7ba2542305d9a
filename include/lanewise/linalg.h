/* Linear algebra on the last two axes; the others are a batch. Integers are decomposed in float64,
 * and half precision in float32.
 *
 * A matrix that fails gets NaN results and a status, and its neighbours are untouched. Vectors have
 * unit length, and their first component within a factor 1 - sqrt(epsilon) of the largest is real
 * and positive. */
#ifndef LANEWISE_LINALG_H
#define LANEWISE_LINALG_H

#include "array.h"

typedef enum {
    LW_LINALG_OK,
    LW_LINALG_NOT_FINITE,
    LW_LINALG_NO_CONVERGENCE,
    LW_LINALG_SINGULAR,
    LW_LINALG_NOT_POSITIVE_DEFINITE,
    LW_LINALG_NOT_HERMITIAN /* the one status that keeps its results */
} lw_linalg_status;

typedef enum { LW_HERMITIAN_PART, LW_LOWER_TRIANGLE, LW_UPPER_TRIANGLE } lw_triangle;

/* Set `size` to the size of this struct. Zero means the default in every other field, and so does
 * a NULL pointer to the whole. */
typedef struct {
    size_t size;
    /* Receives an int32 lw_linalg_status per matrix. Without it, failures give one warning. */
    lw_array **status;
    double tolerance;       /* the relative size below which an entry is negligible */
    int max_sweeps;         /* the most sweeps that one matrix may take */
    lw_triangle triangle;   /* eigh and eigvalsh: what is read */
    int64_t skip_balancing; /* eig and eigvals: do not scale rows and columns first */
} lw_linalg_options;

typedef struct {
    lw_array *eigenvalues;
    lw_array *eigenvectors; /* in columns */
} lw_eig_result;

typedef struct {
    lw_array *u, *s, *vh;
} lw_svd_result;

/* a = basis form basis^H, with a unitary basis. */
typedef struct {
    lw_array *form, *basis;
} lw_similarity;

/* The matrix product, in any dtype. A vector acts as a row on the left and a column on the right.
 */
LW_API lw_array *lw_matmul(lw_scope *s, lw_array *a, lw_array *b);

/* Symmetric or Hermitian matrices. Eigenvalues ascend. */
LW_API lw_eig_result lw_eigh(lw_scope *s, lw_array *a, const lw_linalg_options *options);
LW_API lw_array *lw_eigvalsh(lw_scope *s, lw_array *a, const lw_linalg_options *options);

/* a v = w b v, where both are Hermitian and b is positive definite. The triangle applies to both.
 * In place of unit length, the vectors have V^H b V = I. */
LW_API lw_eig_result lw_eigh_generalized(lw_scope *s, lw_array *a, lw_array *b,
                                         const lw_linalg_options *options);
LW_API lw_array *lw_eigvalsh_generalized(lw_scope *s, lw_array *a, lw_array *b,
                                         const lw_linalg_options *options);

/* Square matrices. Results are complex, ascending by real part and then by imaginary part. */
LW_API lw_eig_result lw_eig(lw_scope *s, lw_array *a, const lw_linalg_options *options);
LW_API lw_array *lw_eigvals(lw_scope *s, lw_array *a, const lw_linalg_options *options);

/* The form is zero below its subdiagonal, which is real. The basis is NULL unless it is asked for.
 * Its first vector is (1, 0, ..., 0), and the others have LAPACK's signs. */
LW_API lw_similarity lw_hessenberg(lw_scope *s, lw_array *a, bool with_basis,
                                   const lw_linalg_options *options);

/* The form is upper triangular, with the eigenvalues in no particular order. For a real matrix it
 * is real, unless `complex_form` is set, and each pair of conjugates m +- i sqrt(-b c) is a block
 * [m, b; c, m] with |b| >= |c|. */
LW_API lw_similarity lw_schur(lw_scope *s, lw_array *a, bool complex_form,
                              const lw_linalg_options *options);

/* a = u diag(s) vh, with s descending. With `full_matrices`, u and vh are square. The sign rule
 * holds for the right vectors. */
LW_API lw_svd_result lw_svd(lw_scope *s, lw_array *a, bool full_matrices,
                            const lw_linalg_options *options);
LW_API lw_array *lw_svdvals(lw_scope *s, lw_array *a, const lw_linalg_options *options);

#endif
