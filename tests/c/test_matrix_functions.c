/* Functions of matrices, roots and eigs through the public interface, on every instruction set and
 * type. */
#include <math.h>

#include "base/block.h"
#include "check.h"
#include "devices/cpu/isa.h"

static const lw_dtype every_dtype[] = {LW_FLOAT32, LW_FLOAT64, LW_COMPLEX64, LW_COMPLEX128};

/* Entries of a size near `scale`. */
static lw_array *sample(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape, double scale) {
    lw_array *x = lw_multiply(s, random_array(s, LW_FLOAT64, rank, shape), lw_float(s, scale));
    if (dtype_is(dtype, KIND_COMPLEX)) {
        lw_array *angles =
            lw_multiply(s, random_array(s, LW_FLOAT64, rank, shape), lw_complex(s, 0, 2));
        x = lw_multiply(s, x, lw_exp(s, angles));
    }
    return lw_astype(s, x, dtype);
}

static bool are_near(lw_scope *s, lw_array *x, lw_array *y) {
    double tolerance = dtype_real_part(x->dtype) == LW_FLOAT32 ? 3e-5 : 1e-13;
    lw_array *answer = lw_allclose(s, x, y, tolerance, tolerance, false);
    return scope_ok(s) && *answer->data;
}

static void exponential(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    out[0] = lw_exp(s, in[0]);
}

/* The identity, the long way round. */
static void round_trip(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    lw_array *root = lw_sqrtm(s, lw_expm(s, in[0], NULL), NULL);
    out[0] = lw_logm(s, lw_matmul(s, root, root), NULL);
}

static void check_matrices(lw_scope *s, lw_dtype dtype, lw_dim count, lw_dim n) {
    size_t mark = lw_scope_mark(s);
    lw_dim shape[] = {count, n, n};
    lw_array *a = sample(s, dtype, 3, shape, 1 / sqrt((double)n + 1)), *same[2];
    lw_array *direction = sample(s, dtype, 3, shape, 1);
    lw_function *f = lw_function_new(s, round_trip, 1, 1, NULL, NULL);
    lw_call(s, lw_jvp(s, f), 2, (lw_array *[]){a, direction}, 2, same);
    CHECK(are_near(s, same[0], a) && are_near(s, same[1], direction));

    lw_polar_result polar = lw_polar(s, a, false, NULL);
    CHECK(are_near(s, lw_matmul(s, polar.u, polar.p), a));
    lw_function *scalar = lw_function_new(s, exponential, 1, 1, NULL, NULL);
    CHECK(are_near(s, lw_hermitian_function(s, polar.p, scalar, NULL), lw_expm(s, polar.p, NULL)));
    lw_scope_rewind(s, mark, NULL, 0);
}

/* Every root is a double one. */
static void check_roots(lw_scope *s, lw_dtype dtype, lw_dim n) {
    lw_array *z = sample(s, dtype, 2, (lw_dim[]){35, n}, 0.7);
    lw_array *p = lw_poly(s, lw_concat(s, 2, (lw_array *[]){z, z}, 1));
    CHECK(are_near(s, lw_poly(s, lw_roots(s, p, NULL)), p));
}

static void identities_hold_on_every_instruction_set(lw_scope *s) {
    const char *before = isa_current(s)->name;
    for (int i = 0; isa_available(i); i++) {
        isa_select(s, isa_available(i)->name);
        for (int t = 0; t < COUNT_OF(every_dtype); t++) {
            for (lw_dim n = 0; n < 4; n++) {
                check_matrices(s, every_dtype[t], 5, n);
                check_roots(s, every_dtype[t], n);
            }
        }
    }
    isa_select(s, before);
    check_matrices(s, LW_FLOAT64, 2, 17);
}

static void product(lw_scope *s, lw_array *const *in, lw_array **out, void *matrix) {
    out[0] = lw_matmul(s, matrix, in[0]);
}

static void eigs_finds_eigenpairs_or_says_why_not(lw_scope *s) {
    for (int t = 0; t < COUNT_OF(every_dtype); t += 3) {
        lw_array *a = sample(s, every_dtype[t], 2, (lw_dim[]){20, 20}, 0.3), *status;
        lw_array *start = lw_ones(s, every_dtype[t], 1, (lw_dim[]){20});
        lw_function *matvec = lw_function_new(s, product, 1, 1, a, NULL);
        lw_eigs_options options = {sizeof options, &status, .basis_size = 12,
                                   .which = LW_LARGEST_REAL};
        lw_eig_result e = lw_eigs(s, matvec, start, 2, &options);
        CHECK(are_near(s, lw_matmul(s, a, e.eigenvectors),
                       lw_multiply(s, e.eigenvectors, e.eigenvalues)));
        CHECK(are_near(s, lw_real(s, lw_select(s, e.eigenvalues, 0, 0)),
                       lw_real(s, lw_select(s, lw_eigvals(s, a, NULL), 0, -1))));

        options.max_restarts = -1;
        lw_eigs(s, matvec, start, 2, &options);
        CHECK(largest_magnitude(s, status) == LW_LINALG_NO_CONVERGENCE);
        lw_eigs(s, matvec, a, 2, NULL);
        CHECK_ERROR(s, LW_ERROR_VALUE, "one axis");
    }
}

static void missing_arguments_are_errors(lw_scope *s) {
    lw_array *a = lw_eye(s, LW_FLOAT64, 2, 2, 0);
    lw_function *f = lw_function_new(s, exponential, 1, 1, NULL, NULL);
    const char *names[] = {"expm", "logm", "sqrtm", "roots"};
    lw_array *(*calls[])(lw_scope *, lw_array *, const lw_linalg_options *) = {lw_expm, lw_logm,
                                                                               lw_sqrtm, lw_roots};
    for (int i = 0; i < COUNT_OF(calls); i++) {
        calls[i](s, NULL, NULL);
        CHECK_ERROR(s, LW_ERROR_VALUE, names[i]);
    }
    lw_polar(s, NULL, false, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "polar");
    for (int i = 0; i < 2; i++) {
        lw_hermitian_function(s, i ? a : NULL, i ? NULL : f, NULL);
        CHECK_ERROR(s, LW_ERROR_VALUE, "hermitian_function");
        lw_eigs(s, i ? NULL : f, i ? lw_select(s, a, 0, 0) : NULL, 1, NULL);
        CHECK_ERROR(s, LW_ERROR_VALUE, "eigs");
    }
}

/* A loss that uses every function but eigs. */
static void everything(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    lw_array *a;
    round_trip(s, in, &a, unused);
    lw_function *scalar = lw_function_new(s, exponential, 1, 1, NULL, NULL);
    lw_array *x = lw_hermitian_function(s, lw_polar(s, a, true, NULL).p, scalar, NULL);
    out[0] = lw_sum(s, lw_abs(s, lw_roots(s, x, NULL)), LW_ALL_AXES, NULL, false);
}

/* There are many thousands, so the steps between them grow. */
static void a_refused_allocation_is_an_error_and_leaks_nothing(lw_scope *s) {
    lw_array *a = sample(s, LW_FLOAT64, 2, (lw_dim[]){2, 2}, 1), *result;
    lw_array *large = sample(s, LW_FLOAT64, 2, (lw_dim[]){29, 29}, 0.2);
    lw_function *hessian = lw_hessian(s, lw_function_new(s, everything, 1, 1, NULL, NULL), NULL);
    lw_function *matvec = lw_function_new(s, product, 1, 1, large, NULL);
    lw_array *start = lw_select(s, large, 0, 0), *status;
    lw_eigs_options options = {sizeof options, &status, .basis_size = 4, .max_restarts = 1};
    lw_matmul(s, large, large); /* anything that is loaded once and kept */
    for (int part = 0; part < 3; part++) {
        block_cache_clear();
        int64_t before = live_allocations(), errors = 0;
        bool refused = true;
        for (int64_t after = 0; refused; after += 1 + after / 8) {
            lw_scope *inner = lw_scope_new();
            refuse_allocation(after);
            if (part == 0) lw_call(inner, hessian, 1, &a, 1, &result);
            if (part == 1) lw_expm(inner, large, NULL);
            if (part == 2) lw_eigs(inner, matvec, start, 1, &options);
            refused = allocation_was_refused();
            refuse_allocation(-1);
            /* A refused block is asked for again once the cache has been emptied. */
            lw_status outcome = lw_scope_status(inner);
            CHECK(outcome == LW_OK || (refused && outcome == LW_ERROR_MEMORY));
            errors += outcome != LW_OK;
            lw_scope_free(inner);
        }
        block_cache_clear();
        CHECK(errors > 20 && live_allocations() == before);
    }
}

const test tests[] = {TEST(identities_hold_on_every_instruction_set),
                      TEST(eigs_finds_eigenpairs_or_says_why_not),
                      TEST(missing_arguments_are_errors),
                      TEST(a_refused_allocation_is_an_error_and_leaks_nothing),
                      {0}};
