/* The kernels of every instruction set, by residuals. The Python tests go much deeper; these also
 * run under the sanitizers, and under emulation. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/lapack/provider.h"
#include "check.h"
#include "devices/cpu/isa.h"
#include "ops/perturbation.h"
#include "ops/solve.h"

/* For each dtype from float32 to `last`. */
static void on_every_isa(lw_scope *s, lw_dtype last, void (*run)(lw_scope *s, lw_dtype dtype)) {
    lapack_set_policy(LAPACK_NEVER);
    for (int i = 0; isa_available(i); i++)
        for (lw_dtype dtype = LW_FLOAT32; dtype <= last; dtype++) {
            size_t mark = lw_scope_mark(s);
            isa_select(s, isa_available(i)->name);
            run(s, dtype);
            lw_scope_rewind(s, mark, NULL, 0);
        }
}

static lw_array *new_axis(lw_scope *s, lw_array *x, int axis) {
    return lw_expand_dims(s, x, 1, &axis);
}

/* A product that uses none of the product kernels. */
static lw_array *times(lw_scope *s, lw_array *a, lw_array *b) {
    lw_array *wide = lw_astype(s, a, lw_promote_types(s, a->dtype, LW_FLOAT64));
    return lw_sum(s, lw_multiply(s, new_axis(s, wide, -1), new_axis(s, b, -3)), 1, (int[]){-2},
                  false);
}

static bool close_to(lw_scope *s, lw_array *a, lw_array *b, lw_dtype dtype, int64_t n) {
    double epsilon = dtype_real_part(dtype) == LW_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    return largest_magnitude(s, lw_subtract(s, a, b)) < 20 * (double)n * epsilon;
}

static bool has_orthonormal_columns(lw_scope *s, lw_array *q) {
    lw_dim k = q->shape[2];
    return close_to(s, times(s, adjoint(s, q), q), lw_eye(s, q->dtype, k, k, 0), q->dtype,
                    q->shape[1]);
}

static bool are_eigenpairs(lw_scope *s, lw_array *a, lw_eig_result e) {
    lw_array *scaled = lw_multiply(s, e.eigenvectors, new_axis(s, e.eigenvalues, -2));
    lw_array *squares = lw_square(s, lw_abs(s, e.eigenvectors));
    return close_to(s, times(s, a, e.eigenvectors), scaled, a->dtype, a->shape[1]) &&
           close_to(s, lw_sum(s, squares, 1, (int[]){1}, false), lw_int(s, 1), a->dtype,
                    a->shape[1]);
}

static lw_array *complex_array(lw_scope *s, lw_array *real, lw_array *imag) {
    return lw_add(s, real, lw_multiply(s, imag, lw_complex(s, 0, 1)));
}

/* Half of the batch is sparse, with entries of -1, 0 and 1, so that it has ties and zero columns.
 */
static lw_array *real_matrices(lw_scope *s, lw_dtype dtype, lw_dim m, lw_dim n) {
    lw_array *dense = random_array(s, dtype, 3, (lw_dim[]){m * n > 200 ? 3 : 19, m, n});
    lw_array *sparse = lw_trunc(s, lw_multiply(s, dense, lw_float(s, 1.3)));
    return lw_concat(s, 2, (lw_array *[]){dense, sparse}, 0);
}

static lw_array *matrices(lw_scope *s, lw_dtype dtype, lw_dim m, lw_dim n) {
    lw_dtype real = dtype_real_part(dtype);
    lw_array *a = real_matrices(s, real, m, n);
    return dtype == real ? a : complex_array(s, a, real_matrices(s, real, m, n));
}

/* Whether a is similar to a form that has nothing below that diagonal. */
static bool is_reduced(lw_scope *s, lw_array *a, lw_similarity to, int diagonal) {
    return has_orthonormal_columns(s, to.basis) &&
           largest_magnitude(s, lw_tril(s, to.form, diagonal - 1)) == 0 &&
           close_to(s, times(s, a, to.basis), times(s, to.basis, to.form), a->dtype, a->shape[1]);
}

static const lw_dim sizes[] = {1, 2, 3, 4, 7, 16, 25};

static void check_eigenproblems(lw_scope *s, lw_dtype dtype) {
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        lw_array *a = matrices(s, dtype, sizes[i], sizes[i]);
        lw_eig_result general = lw_eig(s, a, NULL);
        CHECK(are_eigenpairs(s, a, general));
        CHECK(identical(s, lw_eigvals(s, a, NULL), general.eigenvalues));
        CHECK(identical(s, lw_eig(s, lw_select(s, a, 0, -1), NULL).eigenvectors,
                        lw_select(s, general.eigenvectors, 0, -1)));

        CHECK(is_reduced(s, a, lw_hessenberg(s, a, true, NULL), -1));
        CHECK(is_reduced(s, a, lw_schur(s, a, false, NULL), dtype <= LW_FLOAT64 ? -1 : 0));

        a = lw_add(s, a, adjoint(s, a));
        lw_eig_result symmetric = lw_eigh(s, a, NULL);
        CHECK(are_eigenpairs(s, a, symmetric) &&
              has_orthonormal_columns(s, symmetric.eigenvectors));
        CHECK(identical(s, lw_eigvalsh(s, a, NULL), symmetric.eigenvalues));
    }
}

static void check_svd(lw_scope *s, lw_dtype dtype) {
    for (int i = 0; i < COUNT_OF(sizes) * COUNT_OF(sizes); i += 2) {
        lw_dim m = sizes[i / COUNT_OF(sizes)], n = sizes[i % COUNT_OF(sizes)];
        lw_array *a = matrices(s, dtype, m, n);
        lw_svd_result thin = lw_svd(s, a, false, NULL), full = lw_svd(s, a, true, NULL);
        lw_array *rebuilt = times(s, lw_multiply(s, thin.u, new_axis(s, thin.s, -2)), thin.vh);
        CHECK(close_to(s, rebuilt, a, dtype, larger(m, n)));
        CHECK(has_orthonormal_columns(s, full.u) && has_orthonormal_columns(s, full.vh));
        CHECK(identical(s, lw_svdvals(s, a, NULL), thin.s));
    }
}

static void check_products(lw_scope *s, lw_dtype dtype) {
    static const lw_dim shapes[][4] = {
        {70, 3, 3, 3}, {5, 10, 10, 10}, {2, 13, 5, 37}, {1, 20, 300, 35}, {40, 1, 9, 20}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const lw_dim *size = shapes[i];
        lw_array *a = random_array(s, dtype, 3, size);
        lw_array *b = random_array(s, dtype, 3, (lw_dim[]){size[0], size[2], size[3]});
        lw_array *shared = lw_select(s, b, 0, 0), *flipped = lw_flip(s, b, 1, (int[]){2});
        CHECK(close_to(s, lw_matmul(s, a, b), times(s, a, b), dtype, size[2]));
        CHECK(close_to(s, lw_matmul(s, a, shared), times(s, a, shared), dtype, size[2]));
        CHECK(close_to(s, lw_matmul(s, a, flipped), times(s, a, flipped), dtype, size[2]));
    }
}

/* A permuted identity plus a little noise is well conditioned, but not without pivoting. */
static lw_array *needing_pivots(lw_scope *s, lw_dtype dtype, lw_dim n) {
    lw_array *noise =
        lw_divide(s, random_array(s, dtype, 3, (lw_dim[]){19, n, n}), lw_int(s, 4 * n));
    lw_array *a = lw_add(s, lw_eye(s, dtype, n, n, 0), lw_triu(s, noise, 1));
    return lw_flip(s, a, 1, (int[]){1});
}

static bool solves(lw_scope *s, lw_array *a, lw_array *b, lw_array *x) {
    lw_array *size = lw_max(s, lw_abs(s, x), 2, (int[]){-2, -1}, true);
    lw_array *residual = lw_divide(s, lw_subtract(s, times(s, a, x), b), size);
    return close_to(s, residual, lw_int(s, 0), dtype_real_part(a->dtype), a->shape[1]);
}

static void check_systems(lw_scope *s, lw_dtype dtype) {
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        lw_dim n = sizes[i], columns = sizes[(i + 5) % COUNT_OF(sizes)];
        lw_array *dense = random_array(s, dtype, 3, (lw_dim[]){19, n, n});
        lw_array *a = lw_concat(s, 2, (lw_array *[]){needing_pivots(s, dtype, n), dense}, 0);
        lw_array *b = random_array(s, dtype, 2, (lw_dim[]){n, columns});
        solution all = solve_system(s, a, b);
        CHECK(largest_magnitude(s, all.status) == LW_LINALG_OK && solves(s, a, b, all.x));
        for (lw_dim item = 0; item < a->shape[0]; item += 9)
            CHECK(identical(s, solve_system(s, lw_select(s, a, 0, item), b).x,
                            lw_select(s, all.x, 0, item)));

        a = complex_array(s, a, lw_flip(s, a, 1, (int[]){0}));
        b = complex_array(s, b, lw_square(s, b));
        CHECK(solves(s, a, b, solve_system(s, a, b).x));
    }
    for (lw_dim n = 0; n < 2; n++) {
        solution empty = solve_system(s, lw_eye(s, dtype, n, n, 0), lw_eye(s, dtype, n, 1 - n, 0));
        CHECK(largest_magnitude(s, empty.status) == LW_LINALG_OK && array_size(empty.x) == 0);
    }
}

static lw_array *two_by_twos(lw_scope *s, lw_dtype dtype, lw_dim count, const double *entries) {
    return lw_astype(s, lw_array_copy_from(s, entries, LW_FLOAT64, 3, (lw_dim[]){count, 2, 2}),
                     dtype);
}

static void check_failed_systems(lw_scope *s, lw_dtype dtype) {
    double huge = dtype == LW_FLOAT32 ? FLT_MAX : DBL_MAX;
    double least = dtype == LW_FLOAT32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const struct {
        double a[4], b[4], x[4];
        int32_t status;
    } cases[] = {
        {{2, 0, 0, 4}, {2, NAN, 4, 1}, {1, NAN, 1, NAN}, LW_LINALG_OK},
        {{huge, 0, 0, least}, {huge, 0, least, 0}, {1, 0, 1, 0}, LW_LINALG_OK},
        {{1, 2, 2, 4}, {2, 0, 4, 0}, {NAN, NAN, NAN, NAN}, LW_LINALG_SINGULAR},
        {{INFINITY, 0, 0, 1}, {1, 0, 0, 1}, {NAN, NAN, NAN, NAN}, LW_LINALG_NOT_FINITE},
        {{huge, huge, -huge, huge}, {1, 0, 0, 1}, {NAN, NAN, NAN, NAN}, LW_LINALG_NOT_FINITE}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        solution found = solve_system(s, two_by_twos(s, dtype, 1, cases[i].a),
                                      two_by_twos(s, dtype, 1, cases[i].b));
        CHECK(largest_magnitude(s, found.status) == cases[i].status);
        CHECK(identical(s, found.x, two_by_twos(s, dtype, 1, cases[i].x)));
    }
}

static void check_failures(lw_scope *s, lw_dtype dtype) {
    lw_array *a = two_by_twos(s, dtype, 3, (double[]){2, 0, 0, 1, NAN, 3, 3, 2, 1, 5, 0, 1});
    lw_array *status;
    lw_array *values = lw_eigvalsh(s, a, &(lw_linalg_options){sizeof(lw_linalg_options), &status});
    int32_t expected[] = {LW_LINALG_OK, LW_LINALG_NOT_FINITE, LW_LINALG_NOT_HERMITIAN};
    CHECK(identical(s, status, lw_array_copy_from(s, expected, LW_INT32, 1, (lw_dim[]){3})));
    CHECK(largest_magnitude(s, lw_select(s, values, 0, 0)) == 2);
    CHECK(isnan(largest_magnitude(s, lw_select(s, values, 0, 1))));
}

static void eigenproblems(lw_scope *s) { on_every_isa(s, LW_COMPLEX128, check_eigenproblems); }
static void singular_values(lw_scope *s) { on_every_isa(s, LW_COMPLEX128, check_svd); }
static void products(lw_scope *s) { on_every_isa(s, LW_FLOAT64, check_products); }
static void systems(lw_scope *s) { on_every_isa(s, LW_FLOAT64, check_systems); }
static void failed_systems(lw_scope *s) { on_every_isa(s, LW_FLOAT64, check_failed_systems); }
static void failures(lw_scope *s) { on_every_isa(s, LW_FLOAT64, check_failures); }

/* UndefinedBehaviorSanitizer is the judge of most of this. */
static void integer_operations_are_defined_at_the_edges(lw_scope *s) {
    static lw_array *(*const operations[])(lw_scope *, lw_array *, lw_array *) = {
        lw_add, lw_subtract, lw_multiply, lw_pow, lw_bitwise_left_shift, lw_bitwise_right_shift};
    double edges[] = {-INFINITY, -129, -1, 0, 1, 7, 64, 65535, INFINITY, NAN};
    for (lw_dtype dtype = LW_INT8; dtype <= LW_UINT64; dtype++) {
        lw_array *y = lw_astype(
            s, lw_array_copy_from(s, edges, LW_FLOAT64, 1, (lw_dim[]){COUNT_OF(edges)}), dtype);
        lw_array *x = new_axis(s, y, 1);
        for (int i = 0; i < COUNT_OF(operations); i++)
            CHECK(operations[i](s, x, y)->dtype == dtype);
        lw_array *rebuilt =
            lw_add(s, lw_multiply(s, lw_floor_divide(s, x, y), y), lw_remainder(s, x, y));
        CHECK(identical(s, rebuilt, lw_where(s, y, x, lw_int(s, 0))));
    }
}

static void keep_message(lw_warning kind, const char *message, void *kept) {
    if (kind == LW_WARNING_LINALG) phrase_append(kept, "%s", message);
}

static void a_failure_without_a_status_is_a_warning(lw_scope *s) {
    phrase kept = {0};
    lw_set_warning_handler(keep_message, &kept);
    lw_svdvals(s, lw_full(s, LW_FLOAT32, 3, (lw_dim[]){5, 2, 2}, lw_float(s, INFINITY)), NULL);
    lw_set_warning_handler(NULL, NULL);
    CHECK(strstr(kept.chars,
                 "svdvals: 5 of 5 matrices failed. The first, at index 0, is NOT_FINITE"));
}

const test tests[] = {TEST(eigenproblems),
                      TEST(singular_values),
                      TEST(products),
                      TEST(systems),
                      TEST(failed_systems),
                      TEST(failures),
                      TEST(integer_operations_are_defined_at_the_edges),
                      TEST(a_failure_without_a_status_is_a_warning),
                      {0}};
