/* One row for each primitive of the registry. Each is traced with a symbolic batch size, and that
 * one graph must then agree with eager calls, and its vmap with a loop. */
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "graph/evaluate.h"
#include "graph/trace.h"
#include "ops/containment.h"
#include "ops/solve.h"
#include "ops/warn.h"
#include "registry.h"

/* Functions of two arrays of shape (b, 3, 3) that use one primitive, on the batch axis if they can.
 */

static const int first_axis[] = {0}, outer_axes[] = {0, 2};

static lw_array *flat(lw_scope *s, lw_array *x) { return lw_reshape(s, x, 2, (lw_dim[]){-1, 3}); }
static lw_array *padded(lw_scope *s, lw_array *x) {
    return lw_concat(s, 2, (lw_array *[]){x, lw_ones(s, x->dtype, 3, (lw_dim[]){1, 3, 3})}, 0);
}
static lw_array *symmetric(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *sum = lw_add(s, x, y);
    return lw_add(s, sum, lw_matrix_transpose(s, sum));
}

static lw_array *use_broadcast(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_broadcast_to(s, lw_sum(s, y, 1, first_axis, false), 3, x->shape);
}

static lw_array *use_check_sizes(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_select(s, padded(s, lw_add(s, x, lw_slice(s, y, 0, 0, 100, 1))), 0, -1);
}

static lw_array *use_dim_from(lw_scope *s, lw_array *x, lw_array *y) {
    lw_check(s, lw_isfinite(s, y), "y is finite");
    lw_array *count = lw_astype(s, lw_dim_value(s, x->shape[0]), LW_INT32);
    return lw_slice(s, y, 0, 1, lw_dim_from(s, count, 0, 100), 1);
}

static lw_array *use_split(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *parts[] = {x, y, x, y, x, y, x, y, x, y};
    lw_dim lengths[COUNT_OF(parts)];
    for (int i = 0; i < COUNT_OF(parts); i++) lengths[i] = x->shape[0];
    lw_split_by_dims(s, lw_concat(s, COUNT_OF(parts), parts, 0), 0, COUNT_OF(parts), lengths,
                     parts);
    return parts[7];
}

static lw_array *use_concat(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_concat(s, 3, (lw_array *[]){x, y, x}, 0);
}

static lw_array *use_convert(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_astype(s, lw_add(s, x, y), LW_FLOAT16);
}

static lw_array *use_eig(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_eig(s, lw_add(s, x, y), NULL).eigenvectors;
}

static lw_array *use_eigh(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_eigh(s, symmetric(s, x, y), NULL).eigenvectors;
}

static lw_array *use_eigvals(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_eigvals(s, lw_add(s, x, y), NULL);
}

static lw_array *use_eigvalsh(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_eigvalsh(s, symmetric(s, x, y), NULL);
}

static lw_array *use_iota(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_eye(s, y->dtype, x->shape[0], 4, 1);
}

static lw_array *use_max(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_max(s, padded(s, lw_add(s, x, y)), 2, outer_axes, true);
}

static lw_array *use_min(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_min(s, padded(s, lw_add(s, x, y)), 2, outer_axes, true);
}

static lw_array *use_permute(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_permute_dims(s, lw_add(s, x, y), 3, (int[]){2, 0, 1});
}

static lw_array *use_prod(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_prod(s, lw_add(s, x, y), 2, outer_axes, false);
}

static lw_array *use_sum(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_sum(s, lw_add(s, x, y), 2, outer_axes, false);
}

static lw_array *use_reshape(lw_scope *s, lw_array *x, lw_array *y) {
    return flat(s, lw_matrix_transpose(s, lw_add(s, x, y)));
}

static lw_array *use_size(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_mean(s, padded(s, lw_add(s, x, y)), 1, first_axis, false);
}

static lw_array *use_slice(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_slice(s, lw_slice(s, lw_add(s, x, y), 0, 1, LW_OPEN_END, 1), 0, -1, -9, -2);
}

static lw_array *use_svd(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_svd(s, flat(s, lw_add(s, x, y)), false, NULL).u;
}

static lw_array *use_svdvals(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_svdvals(s, lw_add(s, x, y), NULL);
}

static lw_array *use_warn(lw_scope *s, lw_array *x) {
    warn_where(s, lw_isnan(s, x), "a sample is NaN");
    return x;
}
static lw_array *use_where(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_where(s, lw_less(s, x, y), x, y);
}

static lw_array *order(lw_scope *s, lw_array *y) { return lw_argsort(s, y, 0, true); }

static lw_array *use_argmax(lw_scope *s, lw_array *x) {
    return lw_argmax(s, padded(s, x), 2, outer_axes, false);
}
static lw_array *use_argmin(lw_scope *s, lw_array *x) {
    return lw_argmin(s, padded(s, x), 1, first_axis, true);
}
static lw_array *use_cumulative_prod(lw_scope *s, lw_array *x) {
    return lw_cumulative_prod(s, x, 0, true);
}
static lw_array *use_cumulative_sum(lw_scope *s, lw_array *x) {
    return lw_cumulative_sum(s, x, 0, false);
}

static lw_array *use_gather(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_take_along_axis(s, x, order(s, y), 0);
}

static lw_array *use_erfc(lw_scope *s, lw_array *x) { return lw_gelu(s, x, false); }

/* Three bags, of which the second is empty. */
static lw_array *use_sum_bags(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *sizes = lw_array_copy_from(s, (int64_t[]){4, 0, 5}, LW_INT64, 1, (int64_t[]){3});
    lw_array *indices = lw_reshape(s, order(s, y), 1, (lw_dim[]){-1});
    return lw_lengths_sum(s, x, indices, lw_multiply(s, sizes, lw_dim_value(s, x->shape[0])),
                          lw_reshape(s, y, 1, (lw_dim[]){-1}));
}

static lw_array *use_scatter_add(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_index_add(s, x, 1, &(lw_index_item){LW_INDEX_ARRAY, .array = order(s, y)},
                        lw_float(s, 0.5));
}

static lw_array *use_scatter_set(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *rows = lw_select(s, lw_select(s, order(s, y), 1, 0), 1, 0);
    return lw_index_set(s, x, 1, &(lw_index_item){LW_INDEX_ARRAY, .array = rows}, y);
}

static lw_array *use_searchsorted(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_searchsorted(s, lw_sort(s, lw_reshape(s, x, 1, (lw_dim[]){-1}), 0, false), y, true);
}

static lw_array *use_complex(lw_scope *s, lw_array *x) {
    return lw_nan_to_num(s, lw_multiply(s, x, lw_complex(s, 1, 2)), NULL, NULL, NULL);
}

static lw_array *use_diagonal(lw_scope *s, lw_array *x) { return lw_trace(s, x, 1, 0, 2); }

static lw_array *use_to_device(lw_scope *s, lw_array *x) { return lw_to_device(s, x, "cpu"); }

static lw_array *use_all_gather(lw_scope *s, lw_array *x) { return lw_dist_all_gather(s, x, 0); }
static lw_array *use_all_sum(lw_scope *s, lw_array *x) {
    return lw_dist_all_reduce(s, x, LW_DIST_SUM);
}
static lw_array *use_from_root(lw_scope *s, lw_array *x) { return lw_dist_broadcast(s, x, 0); }

static void sine_of_item(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_sin(s, in[0]);
}
static lw_array *use_replicated(lw_scope *s, lw_array *x) {
    lw_function *f = lw_function_new(s, sine_of_item, 1, 1, NULL, NULL);
    lw_array *y;
    lw_call(s, lw_dist_vmap(s, f, NULL), 1, &x, 1, &y);
    return y;
}

static lw_array *use_threefry(lw_scope *s, lw_array *x) {
    lw_array *key = lw_random_key(s, lw_sum(s, x, LW_ALL_AXES, NULL, false));
    return lw_random_normal(s, key, LW_FLOAT32, 3, x->shape);
}

static lw_array *use_cholesky(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_cholesky(
        s, lw_add(s, lw_matmul(s, x, lw_matrix_transpose(s, x)), lw_eye(s, y->dtype, 3, 3, 0)),
        false, NULL);
}

static void determinant(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_det(s, in[0], NULL);
}

static lw_array *use_cofactors(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *out[2];
    lw_call(s, lw_jvp(s, lw_function_new(s, determinant, 1, 1, NULL, NULL)), 2,
            (lw_array *[]){x, y}, 2, out);
    return out[1];
}

static lw_array *use_det(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_det(s, lw_add(s, x, y), NULL);
}

static lw_array *use_inv(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_inv(s, lw_add(s, x, y), NULL);
}

static lw_array *use_lu(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_lu_solve(s, lw_lu_factor(s, x, NULL), LW_TRANSPOSED, y, NULL);
}

static lw_array *use_qr(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_qr(s, flat(s, lw_add(s, x, y)), LW_QR_REDUCED, NULL).q;
}

static lw_array *use_qr_r(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_qr(s, lw_add(s, x, y), LW_QR_R_ONLY, NULL).r;
}

static lw_array *use_slogdet(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_slogdet(s, lw_add(s, x, y), NULL).logabsdet;
}

static lw_array *use_solve_triangular(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_solve_triangular(s, x, LW_LOWER_TRIANGLE, false, LW_UNTRANSPOSED, y, NULL);
}

static lw_array *use_solve(lw_scope *s, lw_array *x, lw_array *y) {
    return solve_system(s, x, y).x;
}

/* These hold functions, which take one array or two. */

static void sine(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_sin(s, in[0]);
}

static void halves(lw_scope *s, lw_array *const *in, lw_array **out, void *count) {
    for (int i = 0; i < *(int *)count; i++) out[i] = lw_multiply(s, in[i], lw_float(s, 0.5));
}

static void is_large(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_greater(s, lw_sum(s, lw_abs(s, in[0]), LW_ALL_AXES, NULL, false), lw_int(s, 9));
}

static void running_product(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_cumulative_prod(s, in[0], 0, false);
}

static lw_function *of_one(lw_scope *s, lw_callback callback) {
    return lw_function_new(s, callback, 1, 1, NULL, NULL);
}

static lw_function *halving(lw_scope *s, int count) {
    static int counts[] = {0, 1, 2};
    return lw_function_new(s, halves, count, count, &counts[count], NULL);
}

static lw_array *last_output(lw_scope *s, lw_function *f, lw_array *x, lw_array *y) {
    lw_array *outputs[2];
    int count = lw_function_output_count(f);
    lw_call(s, f, lw_function_input_count(f), (lw_array *[]){x, y}, count, outputs);
    return scope_ok(s) ? outputs[count - 1] : poison;
}

static lw_array *use_checkpoint(lw_scope *s, lw_array *x) {
    return last_output(s, lw_checkpoint(s, of_one(s, sine)), x, x);
}

static lw_array *use_cond(lw_scope *s, lw_array *x, lw_array *y) {
    lw_array *is_positive = lw_greater(s, lw_sum(s, y, LW_ALL_AXES, NULL, false), lw_int(s, 0));
    return last_output(s, lw_cond(s, of_one(s, sine), halving(s, 1)), is_positive, x);
}

static lw_array *use_custom(lw_scope *s, lw_array *x) {
    return last_output(s, lw_custom_jvp(s, halving(s, 1), halving(s, 2)), x, x);
}

static lw_array *use_custom_linear(lw_scope *s, lw_array *x, lw_array *y) {
    lw_function *f = halving(s, 1);
    return last_output(s, lw_jvp(s, lw_custom_vjp(s, f, f, f)), x, y);
}

static lw_array *use_pure_callback(lw_scope *s, lw_array *x) {
    return last_output(
        s, lw_pure_callback(s, of_one(s, sine), &(lw_spec){x->dtype, 3, x->shape}, false), x, x);
}

static lw_array *use_a_queue(lw_scope *s, lw_array *x) {
    lw_queue *q = lw_queue_new(s, 1);
    lw_enqueue(s, q, 1, &x);
    lw_dequeue(s, q, 1, &(lw_spec){x->dtype, x->rank, x->shape}, &x);
    return x;
}

static lw_array *use_recurrence(lw_scope *s, lw_array *x, lw_array *y) {
    return last_output(s, lw_jvp(s, of_one(s, running_product)), x, y);
}

static lw_array *use_hessenberg(lw_scope *s, lw_array *x) {
    return lw_hessenberg(s, x, false, NULL).form;
}

static lw_array *use_hessenberg_factors(lw_scope *s, lw_array *x) {
    return lw_hessenberg(s, x, true, NULL).basis;
}

static void hessenberg_basis(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = use_hessenberg_factors(s, in[0]);
}

static lw_array *use_solve_commutator(lw_scope *s, lw_array *x, lw_array *y) {
    return last_output(s, lw_jvp(s, of_one(s, hessenberg_basis)), x, y);
}

static lw_array *use_schur(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_schur(s, lw_add(s, x, y), false, NULL).form;
}

static void eigenvectors(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_eig(s, in[0], NULL).eigenvectors;
}

static lw_array *eig_tangent(lw_scope *s, lw_array *x, lw_array *y) {
    return last_output(s, lw_jvp(s, of_one(s, eigenvectors)), x, y);
}

static lw_array *use_scan(lw_scope *s, lw_array *x, lw_array *y) {
    return last_output(s, lw_scan(s, halving(s, 2), 1, NULL), x, y);
}

static lw_array *use_while_loop(lw_scope *s, lw_array *x) {
    return last_output(s, lw_while_loop(s, of_one(s, is_large), halving(s, 1)), x, x);
}

static lw_array *positive(lw_scope *s, lw_array *x) {
    return lw_add(s, symmetric(s, x, x),
                  lw_multiply(s, lw_eye(s, x->dtype, 3, 3, 0), lw_int(s, 30)));
}

static lw_array *use_expm(lw_scope *s, lw_array *x) { return lw_expm(s, x, NULL); }
static lw_array *use_logm(lw_scope *s, lw_array *x) { return lw_logm(s, positive(s, x), NULL); }
static lw_array *use_sqrtm(lw_scope *s, lw_array *x) { return lw_sqrtm(s, positive(s, x), NULL); }
static lw_array *use_roots(lw_scope *s, lw_array *x) { return lw_roots(s, x, NULL); }

static lw_array *use_hermitian_function(lw_scope *s, lw_array *x) {
    return lw_hermitian_function(s, positive(s, x), of_one(s, sine), NULL);
}

static void exponential_of_polar_factor(lw_scope *s, lw_array *const *in, lw_array **out,
                                        void *user) {
    (void)user;
    out[0] = lw_expm(s, lw_polar(s, in[0], false, NULL).u, NULL);
}

static lw_array *functions_tangent(lw_scope *s, lw_array *x, lw_array *y) {
    return last_output(s, lw_jvp(s, of_one(s, exponential_of_polar_factor)), x, y);
}

typedef struct {
    const char *primitive;
    lw_dtype dtype;
    lw_array *(*unary)(lw_scope *s, lw_array *x);
    lw_array *(*binary)(lw_scope *s, lw_array *x, lw_array *y);
} row;

static const row rows[] = {
    {"abs", LW_FLOAT64, .unary = lw_abs},
    {"acos", LW_FLOAT64, .unary = lw_acos},
    {"acosh", LW_FLOAT64, .unary = lw_acosh},
    {"add", LW_FLOAT64, .binary = lw_add},
    {"all_gather", LW_FLOAT64, .unary = use_all_gather},
    {"all_sum", LW_FLOAT64, .unary = use_all_sum},
    {"argmax", LW_FLOAT64, .unary = use_argmax},
    {"argmin", LW_FLOAT64, .unary = use_argmin},
    {"argsort", LW_FLOAT64, .unary = order},
    {"asin", LW_FLOAT64, .unary = lw_asin},
    {"asinh", LW_FLOAT64, .unary = lw_asinh},
    {"atan", LW_FLOAT64, .unary = lw_atan},
    {"atan2", LW_FLOAT64, .binary = lw_atan2},
    {"atanh", LW_FLOAT64, .unary = lw_atanh},
    {"bitwise_and", LW_INT32, .binary = lw_bitwise_and},
    {"bitwise_invert", LW_INT32, .unary = lw_bitwise_invert},
    {"bitwise_left_shift", LW_INT32, .binary = lw_bitwise_left_shift},
    {"bitwise_or", LW_INT32, .binary = lw_bitwise_or},
    {"bitwise_right_shift", LW_INT32, .binary = lw_bitwise_right_shift},
    {"bitwise_xor", LW_INT32, .binary = lw_bitwise_xor},
    {"broadcast", LW_FLOAT64, .binary = use_broadcast},
    {"ceil", LW_FLOAT64, .unary = lw_ceil},
    {"check", LW_FLOAT64, .binary = use_dim_from},
    {"check_choices", LW_FLOAT64, .binary = use_sum_bags},
    {"check_indices", LW_FLOAT64, .binary = use_gather},
    {"check_lengths", LW_FLOAT64, .binary = use_sum_bags},
    {"check_range", LW_FLOAT64, .binary = use_dim_from},
    {"check_sizes", LW_FLOAT64, .binary = use_check_sizes},
    {"checkpoint", LW_FLOAT64, .unary = use_checkpoint},
    {"cholesky", LW_FLOAT64, .binary = use_cholesky},
    {"cofactors", LW_FLOAT64, .binary = use_cofactors},
    {"complex", LW_FLOAT64, .unary = use_complex},
    {"concat", LW_FLOAT64, .binary = use_concat},
    {"cond", LW_FLOAT64, .binary = use_cond},
    {"conj", LW_COMPLEX128, .unary = lw_conj},
    {"convert", LW_FLOAT64, .binary = use_convert},
    {"copysign", LW_FLOAT64, .binary = lw_copysign},
    {"cos", LW_FLOAT64, .unary = lw_cos},
    {"cosh", LW_FLOAT64, .unary = lw_cosh},
    {"cumulative_prod", LW_FLOAT64, .unary = use_cumulative_prod},
    {"cumulative_sum", LW_FLOAT64, .unary = use_cumulative_sum},
    {"custom_jvp", LW_FLOAT64, .unary = use_custom},
    {"custom_linear", LW_FLOAT64, .binary = use_custom_linear},
    {"dequeue", LW_FLOAT64, .unary = use_a_queue},
    {"det", LW_FLOAT64, .binary = use_det},
    {"diagonal", LW_FLOAT64, .unary = use_diagonal},
    {"dim_from", LW_FLOAT64, .binary = use_dim_from},
    {"divide", LW_FLOAT64, .binary = lw_divide},
    {"eig", LW_FLOAT64, .binary = use_eig},
    {"eigh", LW_FLOAT64, .binary = use_eigh},
    {"eigvals", LW_FLOAT64, .binary = use_eigvals},
    {"eigvalsh", LW_FLOAT64, .binary = use_eigvalsh},
    {"enqueue", LW_FLOAT64, .unary = use_a_queue},
    {"equal", LW_FLOAT64, .binary = lw_equal},
    {"erfc", LW_FLOAT64, .unary = use_erfc},
    {"exchange_rows", LW_FLOAT64, .binary = use_lu},
    {"exp", LW_FLOAT64, .unary = lw_exp},
    {"expm", LW_FLOAT64, .unary = use_expm},
    {"expm1", LW_FLOAT64, .unary = lw_expm1},
    {"floor", LW_FLOAT64, .unary = lw_floor},
    {"floor_divide", LW_FLOAT64, .binary = lw_floor_divide},
    {"from_root", LW_FLOAT64, .unary = use_from_root},
    {"gather", LW_FLOAT64, .binary = use_gather},
    {"hermitian_function", LW_FLOAT64, .unary = use_hermitian_function},
    {"hessenberg", LW_FLOAT64, .unary = use_hessenberg},
    {"hessenberg_factors", LW_FLOAT64, .unary = use_hessenberg_factors},
    {"hypot", LW_FLOAT64, .binary = lw_hypot},
    {"imag", LW_COMPLEX128, .unary = lw_imag},
    {"inv", LW_FLOAT64, .binary = use_inv},
    {"iota", LW_FLOAT64, .binary = use_iota},
    {"isfinite", LW_FLOAT64, .unary = lw_isfinite},
    {"isinf", LW_FLOAT64, .unary = lw_isinf},
    {"isnan", LW_FLOAT64, .unary = lw_isnan},
    {"left_eigenvectors", LW_FLOAT64, .binary = eig_tangent},
    {"less", LW_FLOAT64, .binary = lw_less},
    {"less_equal", LW_FLOAT64, .binary = lw_less_equal},
    {"log", LW_FLOAT64, .unary = lw_log},
    {"log10", LW_FLOAT64, .unary = lw_log10},
    {"log1p", LW_FLOAT64, .unary = lw_log1p},
    {"log2", LW_FLOAT64, .unary = lw_log2},
    {"logaddexp", LW_FLOAT64, .binary = lw_logaddexp},
    {"logm", LW_FLOAT64, .unary = use_logm},
    {"lu", LW_FLOAT64, .binary = use_lu},
    {"lyapunov", LW_FLOAT64, .binary = functions_tangent},
    {"matmul", LW_FLOAT64, .binary = lw_matmul},
    {"matrix_derivative", LW_FLOAT64, .binary = functions_tangent},
    {"max", LW_FLOAT64, .binary = use_max},
    {"maximum", LW_FLOAT64, .binary = lw_maximum},
    {"min", LW_FLOAT64, .binary = use_min},
    {"minimum", LW_FLOAT64, .binary = lw_minimum},
    {"multiply", LW_FLOAT64, .binary = lw_multiply},
    {"multiply_nonzero", LW_FLOAT64, .binary = multiply_nonzero},
    {"negative", LW_FLOAT64, .unary = lw_negative},
    {"nextafter", LW_FLOAT64, .binary = lw_nextafter},
    {"not_equal", LW_FLOAT64, .binary = lw_not_equal},
    {"permute", LW_FLOAT64, .binary = use_permute},
    {"pow", LW_FLOAT64, .binary = lw_pow},
    {"prod", LW_FLOAT64, .binary = use_prod},
    {"pure_callback", LW_FLOAT64, .unary = use_pure_callback},
    {"qr", LW_FLOAT64, .binary = use_qr},
    {"qr_r", LW_FLOAT64, .binary = use_qr_r},
    {"real", LW_COMPLEX128, .unary = lw_real},
    {"recurrence", LW_FLOAT64, .binary = use_recurrence},
    {"remainder", LW_FLOAT64, .binary = lw_remainder},
    {"replicated", LW_FLOAT64, .unary = use_replicated},
    {"report_status", LW_FLOAT64, .binary = use_svdvals},
    {"reshape", LW_FLOAT64, .binary = use_reshape},
    {"resolvent", LW_FLOAT64, .binary = eig_tangent},
    {"roots", LW_FLOAT64, .unary = use_roots},
    {"round", LW_FLOAT64, .unary = lw_round},
    {"scan", LW_FLOAT64, .binary = use_scan},
    {"scatter_add", LW_FLOAT64, .binary = use_scatter_add},
    {"scatter_set", LW_FLOAT64, .binary = use_scatter_set},
    {"schur", LW_FLOAT64, .binary = use_schur},
    {"searchsorted", LW_FLOAT64, .binary = use_searchsorted},
    {"sign", LW_FLOAT64, .unary = lw_sign},
    {"signbit", LW_FLOAT64, .unary = lw_signbit},
    {"sin", LW_FLOAT64, .unary = lw_sin},
    {"sinh", LW_FLOAT64, .unary = lw_sinh},
    {"size", LW_FLOAT64, .binary = use_size},
    {"slice", LW_FLOAT64, .binary = use_slice},
    {"slogdet", LW_FLOAT64, .binary = use_slogdet},
    {"solve", LW_FLOAT64, .binary = use_solve},
    {"solve_commutator", LW_FLOAT64, .binary = use_solve_commutator},
    {"solve_triangular", LW_FLOAT64, .binary = use_solve_triangular},
    {"sort", LW_FLOAT64, .binary = use_searchsorted},
    {"split", LW_FLOAT64, .binary = use_split},
    {"sqrt", LW_FLOAT64, .unary = lw_sqrt},
    {"sqrtm", LW_FLOAT64, .unary = use_sqrtm},
    {"stop_gradient", LW_FLOAT64, .unary = lw_stop_gradient},
    {"subtract", LW_FLOAT64, .binary = lw_subtract},
    {"sum", LW_FLOAT64, .binary = use_sum},
    {"sum_bags", LW_FLOAT64, .binary = use_sum_bags},
    {"svd", LW_FLOAT64, .binary = use_svd},
    {"svdvals", LW_FLOAT64, .binary = use_svdvals},
    {"tan", LW_FLOAT64, .unary = lw_tan},
    {"tanh", LW_FLOAT64, .unary = lw_tanh},
    {"threefry", LW_INT32, .unary = use_threefry},
    {"to_device", LW_FLOAT64, .unary = use_to_device},
    {"trunc", LW_FLOAT64, .unary = lw_trunc},
    {"warn", LW_FLOAT64, .unary = use_warn},
    {"where", LW_FLOAT64, .binary = use_where},
    {"while_loop", LW_FLOAT64, .unary = use_while_loop},
};

static void call_row(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    const row *r = user;
    out[0] = r->unary ? r->unary(s, in[0]) : r->binary(s, in[0], in[1]);
}

static lw_array *call_function(lw_scope *s, lw_function *f, lw_array *x, lw_array *y) {
    lw_array *result;
    lw_call(s, f, 2, (lw_array *[]){x, y}, 1, &result);
    return result;
}

static lw_array *sample(lw_scope *s, const row *r, int rank, const lw_dim *shape) {
    lw_array *x = random_array(s, LW_FLOAT64, rank, shape);
    if (r->dtype == LW_COMPLEX128) return lw_exp(s, lw_multiply(s, x, lw_complex(s, 1, 1)));
    return lw_astype(s, lw_multiply(s, x, lw_int(s, r->dtype == LW_INT32 ? 9 : 2)), r->dtype);
}

static graph *trace_function(lw_scope *s, lw_function *f, lw_dtype dtype, int rank,
                             const lw_dim *shape) {
    lw_array *inputs[] = {array_new(s, dtype, rank, shape), array_new(s, dtype, rank, shape)};
    graph *g = trace_begin(s, "the test", TRACE_EVERYTHING, 2, inputs);
    trace_end(s, g, 1, (lw_array *[]){call_function(s, f, inputs[0], inputs[1])});
    if (scope_ok(s)) graph_verify(s, g);
    return scope_ok(s) ? g : NULL;
}

static bool uses(const graph *g, const char *name) {
    for (const node *n = g->first; n; n = n->next)
        if (strcmp(n->primitive->name, name) == 0) return true;
    return false;
}

static bool traces_with_a_symbolic_batch(lw_scope *s, const row *r, lw_function *f) {
    lw_dim b = dim_symbol(s, "b", (dim_range){0, INT64_MAX});
    graph *g = trace_function(s, f, r->dtype, 3, (lw_dim[]){b, 3, 3});
    bool ok = g && CHECK(uses(g, r->primitive));
    for (int i = 0; ok && i < 4; i++) {
        lw_dim shape[] = {(lw_dim[]){0, 1, 2, 37}[i], 3, 3};
        lw_array *inputs[] = {sample(s, r, 3, shape), sample(s, r, 3, shape)}, *result;
        result = first_of(graph_run(s, (array_list){2, inputs}, g));
        ok = CHECK(identical(s, result, call_function(s, f, inputs[0], inputs[1])));
    }
    return ok;
}

/* Both the mapped size and the function's own batch are symbols. */
static bool its_vmap_is_a_loop(lw_scope *s, const row *r, lw_function *f) {
    lw_dim symbolic[] = {dim_symbol(s, "m", (dim_range){0, 10}),
                         dim_symbol(s, "b", (dim_range){0, INT64_MAX}), 3, 3};
    graph *g = trace_function(s, lw_vmap(s, f, NULL), r->dtype, 4, symbolic);
    lw_dim shape[] = {3, 5, 3, 3};
    lw_array *inputs[] = {sample(s, r, 4, shape), sample(s, r, 4, shape)}, *result;
    if (r->unary == use_a_queue) return !g && strstr(lw_scope_message(s), "under vmap");
    if (!g) return false;
    result = first_of(graph_run(s, (array_list){2, inputs}, g));
    bool ok = true;
    for (int i = 0; i < shape[0]; i++) {
        lw_array *alone =
            call_function(s, f, lw_select(s, inputs[0], 0, i), lw_select(s, inputs[1], 0, i));
        ok &= CHECK(identical(s, lw_select(s, result, 0, i), alone));
    }
    return ok;
}

static void every_primitive_has_a_row_that_passes(lw_scope *s) {
    int count = 0;
    for (const primitive *const *p = registry; *p; p++, count++) {
        const row *r = rows;
        while (r < rows + COUNT_OF(rows) && strcmp(r->primitive, (*p)->name) != 0) r++;
        bool ok = r < rows + COUNT_OF(rows) && (*p)->shape &&
                  !!(*p)->lower + !!(*p)->view + !!(*p)->perform == 1;
        lw_function *f = lw_function_new(s, call_row, 2, 1, (void *)r, NULL);
        if (!CHECK(ok && traces_with_a_symbolic_batch(s, r, f) && its_vmap_is_a_loop(s, r, f)))
            printf("    for %s. %s\n", (*p)->name, lw_scope_message(s));
        lw_scope_clear_error(s);
    }
    CHECK(count == COUNT_OF(rows));
}

const test tests[] = {TEST(every_primitive_has_a_row_that_passes), {0}};
