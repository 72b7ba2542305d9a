/* Factorisations and solves through the public interface, on every instruction set and type. */
#include <math.h>

#include "check.h"
#include "devices/cpu/isa.h"

enum { BATCH = 35 };

static lw_array *draw(lw_scope *s, lw_dtype dtype, lw_dim rows, lw_dim columns) {
    lw_dim shape[] = {BATCH, rows, columns};
    lw_array *x = random_array(s, LW_FLOAT64, 3, shape);
    if (dtype_is(dtype, KIND_COMPLEX))
        x = lw_add(s, x,
                   lw_multiply(s, random_array(s, LW_FLOAT64, 3, shape), lw_complex(s, 0, 1)));
    return lw_astype(s, x, dtype);
}

static lw_array *adjoint_of(lw_scope *s, lw_array *a) {
    return lw_conj(s, lw_matrix_transpose(s, a));
}

/* For results of a size near 1. */
static bool agree(lw_scope *s, lw_array *x, lw_array *y) {
    double bound = dtype_real_part(x->dtype) == LW_FLOAT32 ? 1e-5 : 2e-14;
    lw_array *gaps = lw_subtract(s, x, y);
    return scope_ok(s) && (array_size(gaps) == 0 || largest_magnitude(s, gaps) < bound);
}

static void check_rectangles(lw_scope *s, lw_dtype dtype, lw_dim m, lw_dim n) {
    lw_array *a = draw(s, dtype, m, n);
    lw_lu_result f = lw_lu(s, a, NULL);
    CHECK(agree(s, lw_matmul(s, f.p, lw_matmul(s, f.l, f.u)), a));
    lw_qr_result thin = lw_qr(s, a, LW_QR_REDUCED, NULL), full = lw_qr(s, a, LW_QR_COMPLETE, NULL);
    CHECK(agree(s, lw_matmul(s, thin.q, thin.r), a) && agree(s, lw_matmul(s, full.q, full.r), a));
    CHECK(agree(s, lw_matmul(s, adjoint_of(s, full.q), full.q), lw_eye(s, dtype, m, m, 0)));
    CHECK(identical(s, lw_qr(s, a, LW_QR_R_ONLY, NULL).r, thin.r));
    CHECK(agree(s, lw_pinv(s, thin.q, NULL, NULL), adjoint_of(s, thin.q)));
    CHECK(agree(s, lw_lstsq(s, thin.q, a, NULL, NULL).x, thin.r));
    CHECK(agree(s, lw_matrix_norm(s, a, LW_NORM_FROBENIUS, false, NULL),
                lw_vector_norm(s, thin.r, 2, 2, (int[]){1, 2}, false)));
}

static void total_determinant(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    out[0] = lw_sum(s, lw_real(s, lw_det(s, in[0], NULL)), LW_ALL_AXES, NULL, false);
}

/* A unitary matrix needs pivots, and its inverse is known. */
static void check_squares(lw_scope *s, lw_dtype dtype, lw_dim n) {
    lw_array *q = lw_qr(s, draw(s, dtype, n, n), LW_QR_REDUCED, NULL).q, *b = draw(s, dtype, n, 2);
    lw_array *inverse = adjoint_of(s, q), *x = lw_matmul(s, inverse, b);
    CHECK(agree(s, lw_inv(s, q, NULL), inverse) && agree(s, lw_solve(s, q, b, NULL), x));
    CHECK(agree(s, lw_lu_solve(s, lw_lu_factor(s, q, NULL), LW_ADJOINT, x, NULL), b));
    CHECK(agree(s, lw_matrix_power(s, q, -2, NULL), lw_matmul(s, inverse, inverse)));

    lw_array *det = lw_det(s, q, NULL), *gradient;
    lw_slogdet_result parts = lw_slogdet(s, q, NULL);
    CHECK(agree(s, parts.sign, det) && agree(s, parts.logabsdet, lw_int(s, 0)));
    lw_function *f = lw_function_new(s, total_determinant, 1, 1, NULL, NULL);
    lw_call(s, lw_grad(s, f, NULL), 1, &q, 1, &gradient);
    det = lw_expand_dims(s, det, 2, (int[]){1, 2});
    CHECK(agree(s, gradient, lw_multiply(s, lw_conj(s, det), q)));

    lw_array *h = lw_add(s, lw_matmul(s, b, adjoint_of(s, b)), lw_eye(s, dtype, n, n, 0));
    lw_array *u = lw_cholesky(s, h, true, NULL);
    CHECK(agree(s, lw_matmul(s, adjoint_of(s, u), u), h));
    CHECK(agree(s, lw_matmul(s, h, lw_cho_solve(s, u, true, b, NULL)), b));
    CHECK(agree(s, lw_solve_triangular(s, u, LW_UPPER_TRIANGLE, false, LW_ADJOINT, h, NULL), u));
}

static void factors_multiply_back(lw_scope *s) {
    for (int i = 0; isa_available(i); i++) {
        isa_select(s, isa_available(i)->name);
        for (lw_dtype dtype = LW_FLOAT32; dtype <= LW_COMPLEX128; dtype++) {
            size_t mark = lw_scope_mark(s);
            for (lw_dim n = 0; n <= 6; n += 1 + n / 2) {
                check_squares(s, dtype, n);
                check_rectangles(s, dtype, n, 3);
                check_rectangles(s, dtype, 3, n);
            }
            lw_scope_rewind(s, mark, NULL, 0);
        }
    }
}

static void failures_have_a_status(lw_scope *s) {
    double entries[] = {2, 0, 0, 4, 1, 2, 2, 4, 1, NAN, 0, 1, 1, 1, 0, 1};
    lw_array *a = lw_array_copy_from(s, entries, LW_FLOAT64, 3, (lw_dim[]){4, 2, 2}), *status;
    lw_linalg_options options = {sizeof options, &status};
    int32_t of_inv[] = {LW_LINALG_OK, LW_LINALG_SINGULAR, LW_LINALG_NOT_FINITE, LW_LINALG_OK};
    lw_inv(s, a, &options);
    CHECK(identical(s, status, lw_array_copy_from(s, of_inv, LW_INT32, 1, (lw_dim[]){4})));
    int32_t of_cholesky[] = {LW_LINALG_OK, LW_LINALG_NOT_POSITIVE_DEFINITE, LW_LINALG_NOT_FINITE,
                             LW_LINALG_NOT_HERMITIAN};
    lw_cholesky(s, a, false, &options);
    CHECK(identical(s, status, lw_array_copy_from(s, of_cholesky, LW_INT32, 1, (lw_dim[]){4})));
}

static void bad_arguments_are_errors(lw_scope *s) {
    lw_array *a = lw_eye(s, LW_FLOAT32, 2, 2, 0);
    lw_solve_triangular(s, a, LW_HERMITIAN_PART, false, LW_UNTRANSPOSED, a, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the lower or the upper one");
    lw_lu_solve(s, lw_lu_factor(s, a, NULL), (lw_transposition)3, a, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "3 is not an lw_transposition");
    lw_qr(s, a, (lw_qr_mode)3, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "3 is not an lw_qr_mode");
    lw_matrix_norm(s, a, (lw_matrix_norm_kind)8, false, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "8 is not an lw_matrix_norm_kind");
    lw_pinv(s, a, NULL, &(lw_linalg_options){0});
    CHECK_ERROR(s, LW_ERROR_VALUE, "pinv: the options' size is 0");
    lw_lu(s, lw_zeros(s, LW_FLOAT32, 2, (lw_dim[]){(1 << 24) + 1, 0}), NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "rows need double precision");
}

/* The first call finds the NULL, and every later one a scope that has failed. */
static void null_arrays_are_errors(lw_scope *s) {
    lw_array *a = NULL;
    for (int first = 0; first < 13; first++) {
        switch (first) {
        case 0: lw_solve(s, a, a, NULL);                                     /* fall through */
        case 1: lw_cho_solve(s, a, true, a, NULL);                           /* fall through */
        case 2: lw_lu_solve(s, (lw_lu_factors){a, a}, LW_ADJOINT, a, NULL);  /* fall through */
        case 3: lw_lu(s, a, NULL);                                           /* fall through */
        case 4: lw_qr(s, a, LW_QR_R_ONLY, NULL);                             /* fall through */
        case 5: lw_lstsq(s, a, a, a, NULL);                                  /* fall through */
        case 6: lw_pinv(s, a, a, NULL);                                      /* fall through */
        case 7: lw_matrix_rank(s, a, a, NULL);                               /* fall through */
        case 8: lw_matrix_power(s, a, -2, NULL);                             /* fall through */
        case 9: lw_matrix_power(s, a, 0, NULL);                              /* fall through */
        case 10: lw_matrix_norm(s, a, LW_NORM_LARGEST_ROW_SUM, false, NULL); /* fall through */
        case 11: lw_vector_norm(s, a, 2, LW_ALL_AXES, NULL, false);          /* fall through */
        default: lw_cross(s, a, a, 0);
        }
        CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    }
}

/* Composites go on after an error, with poison in place of every array. */
static void total_of_everything(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    lw_array *tall = in[0], *a = lw_matmul(s, adjoint_of(s, tall), tall);
    lw_array *parts[] = {lw_qr(s, tall, LW_QR_COMPLETE, NULL).q,
                         lw_lu(s, tall, NULL).l,
                         lw_pinv(s, tall, NULL, NULL),
                         lw_lstsq(s, tall, tall, NULL, NULL).residuals,
                         lw_solve(s, a, lw_stack(s, 2, (lw_array *[]){a, a}, 0), NULL),
                         lw_cho_solve(s, lw_cholesky(s, a, false, NULL), false, a, NULL),
                         lw_matrix_power(s, a, -2, NULL),
                         lw_cross(s, tall, tall, 0),
                         lw_det(s, a, NULL),
                         lw_slogdet(s, a, NULL).logabsdet,
                         lw_matrix_norm(s, a, LW_NORM_SMALLEST_SINGULAR_VALUE, false, NULL)};
    out[0] = lw_vector_norm(s, a, 3, LW_ALL_AXES, NULL, false);
    for (int i = 0; i < COUNT_OF(parts); i++)
        out[0] = lw_add(s, out[0], lw_vector_norm(s, parts[i], 2, LW_ALL_AXES, NULL, false));
}

static void running_out_of_memory_is_an_error(lw_scope *s) {
    lw_array *tall = random_array(s, LW_FLOAT64, 2, (lw_dim[]){3, 2}), *gradient;
    lw_function *f = lw_grad(s, lw_function_new(s, total_of_everything, 1, 1, NULL, NULL), NULL);
    bool refused = true;
    for (int64_t turn = 0; refused; turn += 1 + turn / 200) {
        size_t mark = lw_scope_mark(s);
        refuse_allocation(turn);
        lw_call(s, f, 1, &tall, 1, &gradient);
        refused = allocation_was_refused();
        refuse_allocation(-1);
        CHECK(scope_ok(s) || (refused && lw_scope_status(s) == LW_ERROR_MEMORY));
        lw_scope_clear_error(s);
        lw_scope_rewind(s, mark, NULL, 0);
    }
}

const test tests[] = {TEST(factors_multiply_back),
                      TEST(failures_have_a_status),
                      TEST(bad_arguments_are_errors),
                      TEST(null_arrays_are_errors),
                      TEST(running_out_of_memory_is_an_error),
                      {0}};
