/* Scaling and squaring in whole products. kernels/linalg/expm.h explains the method. */
#include "linalg/failure.h"
#include "linalg/primary.h"
#include "ops/containment.h"
#include "ops/diagonal.h"
#include "ops/perturbation.h"

enum { BLOCK_DEGREE = 4 };

static const int both_axes[] = {-2, -1};

/* exp(a) - I. */
static lw_array *taylor_series(lw_scope *s, lw_array *a, int blocks) {
    lw_array *powers[BLOCK_DEGREE] = {a}, *sum = NULL;
    for (int k = 1; k < BLOCK_DEGREE; k++) powers[k] = full_matmul(s, powers[k - 1], a);
    size_t mark = lw_scope_mark(s);
    for (int first = BLOCK_DEGREE * (blocks - 1); first >= 0; first -= BLOCK_DEGREE) {
        if (sum) sum = full_matmul(s, sum, powers[BLOCK_DEGREE - 1]);
        for (int k = BLOCK_DEGREE; k > 0; k--) {
            lw_array *term = lw_multiply(s, powers[k - 1], lw_float(s, 1 / tgamma(first + k + 1)));
            sum = add_tangents(s, sum, term);
            lw_scope_rewind(s, mark, &sum, 1);
        }
    }
    return sum;
}

/* The matrices diag(ones) + e. */
typedef struct {
    lw_array *ones, *e;
} split_matrix;

static split_matrix square(lw_scope *s, split_matrix x, lw_array *identity) {
    lw_array *diagonal = lw_real(s, diagonal_of(s, x.e, 0, x.e->rank - 2, x.e->rank - 1));
    lw_array *moved = cleared(s, lw_less(s, diagonal, lw_float(s, -0.5)), 0, x.ones);
    lw_array *ones = lw_subtract(s, x.ones, moved);
    lw_array *e = lw_add(s, x.e, lw_multiply(s, identity, as_row(s, moved)));
    lw_array *weights = lw_add(s, as_row(s, ones), as_column(s, ones));
    return (split_matrix){ones, lw_add(s, full_matmul(s, e, e), lw_multiply(s, weights, e))};
}

matrix_value exponential_by_products(lw_scope *s, lw_array *a, int64_t depth) {
    lw_dtype real = dtype_real_part(a->dtype);
    bool is_single = real == LW_FLOAT32;
    int last = a->rank - 1;
    lw_dim n = a->shape[last];
    lw_array *leading = slice_axis(s, slice_axis(s, a, last - 1, 0, depth, 1), last, 0, depth, 1);
    lw_array *sums = lw_sum(s, lw_abs(s, leading), 1, both_axes, true);
    lw_array *excess =
        lw_divide(s, lw_max(s, sums, 2, both_axes, true), lw_float(s, is_single ? 0.5 : 0.7));
    lw_array *finite = lw_logical_and(s, all_finite(s, a), all_finite(s, excess));
    lw_array *counts =
        lw_ceil(s, lw_log2(s, lw_maximum(s, cleared(s, finite, 2, excess), lw_int(s, 1))));
    lw_array *factor = lw_pow(s, lw_float(s, 0.5), counts), *identity = lw_eye(s, real, n, n, 0);

    size_t mark = lw_scope_mark(s);
    split_matrix x = {uniform(s, 1, real, last, a->shape),
                      taylor_series(s, lw_multiply(s, a, factor), is_single ? 2 : 4)};
    int64_t fewest = 0, most = 0;
    read_scalar(s, "expm", lw_min(s, counts, LW_ALL_AXES, NULL, false), LW_INT64, &fewest);
    read_scalar(s, "expm", lw_max(s, counts, LW_ALL_AXES, NULL, false), LW_INT64, &most);
    for (int64_t i = 0; i < most && scope_ok(s); i++) {
        split_matrix next = square(s, x, identity);
        if (i >= fewest) {
            lw_array *active = lw_less(s, lw_int(s, i), counts);
            next.ones = lw_where(s, lw_select(s, active, -1, 0), next.ones, x.ones);
            next.e = lw_where(s, active, next.e, x.e);
        }
        lw_array *kept[] = {next.ones, next.e};
        lw_scope_rewind(s, mark, kept, 2);
        x = (split_matrix){kept[0], kept[1]};
        scope_poll(s);
    }

    lw_array *e = lw_add(s, x.e, lw_multiply(s, identity, as_row(s, x.ones)));
    lw_array *sound = lw_logical_and(s, finite, all_finite(s, e));
    return (matrix_value){status_unless(s, sound, LW_LINALG_NOT_FINITE), sealed(s, sound, 2, e)};
}
