/* Functions of matrices, roots of polynomials, and a few eigenvalues of an operator. Batches,
 * dtypes and failures are as in linalg.h. Derivatives are exact where eigenvalues repeat. */
#ifndef LANEWISE_MATRIX_FUNCTIONS_H
#define LANEWISE_MATRIX_FUNCTIONS_H

#include "function.h"
#include "linalg.h"

/* The exponential. A result that overflows is LW_LINALG_NOT_FINITE. */
LW_API lw_array *lw_expm(lw_scope *s, lw_array *a, const lw_linalg_options *options);

/* The principal logarithm and square root, in the dtype of `a`. A real matrix with a negative
 * eigenvalue has no real one, and is LW_LINALG_NOT_POSITIVE_DEFINITE: convert it to complex first.
 * A zero eigenvalue is LW_LINALG_SINGULAR; for the square root, only if it is defective. */
LW_API lw_array *lw_logm(lw_scope *s, lw_array *a, const lw_linalg_options *options);
LW_API lw_array *lw_sqrtm(lw_scope *s, lw_array *a, const lw_linalg_options *options);

typedef struct {
    lw_array *u; /* of the shape of `a`, with orthonormal rows or columns */
    lw_array *p; /* Hermitian and positive semidefinite */
} lw_polar_result;

/* a = u p; or with `left`, a = p u. */
LW_API lw_polar_result lw_polar(lw_scope *s, lw_array *a, bool left,
                                const lw_linalg_options *options);

/* V diag(f(w)) V^H, for the eigenvalues w and the eigenvectors V of the Hermitian part of `a`. `f`
 * takes a real scalar to a real or complex one. It is traced, and may use arrays from outside, also
 * ones that are being differentiated. A third derivative by `a` is an error. */
LW_API lw_array *lw_hermitian_function(lw_scope *s, lw_array *a, lw_function *f,
                                       const lw_linalg_options *options);

/* The roots of polynomials whose coefficients are on the last axis, highest power first. They are
 * complex, ascending by real part and then by imaginary part. Those missing through leading zeros
 * are NaN and come last. All zeros is LW_LINALG_SINGULAR. */
LW_API lw_array *lw_roots(lw_scope *s, lw_array *coefficients, const lw_linalg_options *options);

/* Which eigenvalues are best. Those of a real operator come in conjugate pairs, so there the last
 * two go by the magnitude of the imaginary part. */
typedef enum {
    LW_LARGEST_MODULUS,
    LW_SMALLEST_MODULUS,
    LW_LARGEST_REAL,
    LW_SMALLEST_REAL,
    LW_LARGEST_IMAGINARY,
    LW_SMALLEST_IMAGINARY
} lw_eigs_which;

/* Set `size` to the size of this struct. Zero means the default in every other field, and so does
 * a NULL pointer to the whole. */
typedef struct {
    size_t size;
    /* Receives an int32 lw_linalg_status. Without it, a failure gives a warning. */
    lw_array **status;
    double tolerance;   /* on |A x - w x| / |w|; by default as small as rounding allows */
    int64_t basis_size; /* at least k + 2; by default 3 k, and at least 32 */
    int max_restarts;   /* by default 100; negative for none */
    lw_eigs_which which;
} lw_eigs_options;

/* The k best eigenvalues of a linear operator, best first, and their eigenvectors. `matvec` takes a
 * vector like `start` to its image. It is traced, and if both are real it only ever sees real
 * vectors. There are no batch axes but lw_vmap's, and no derivatives. */
LW_API lw_eig_result lw_eigs(lw_scope *s, lw_function *matvec, lw_array *start, int64_t k,
                             const lw_eigs_options *options);

#endif
