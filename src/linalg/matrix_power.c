/* Whole powers of a matrix, by repeated squaring. */
#include "linalg/system.h"
#include "ops/containment.h"
#include "ops/placement.h"
#include "ops/status.h"
#include "ops/unchanged.h"

/* `count` is at least 1. */
static lw_array *repeated_product(lw_scope *s, lw_array *a, uint64_t count) {
    size_t mark = lw_scope_mark(s);
    lw_array *product = a;
    for (int bit = 62 - __builtin_clzll(count); bit >= 0 && scope_ok(s); bit--) {
        product = full_matmul(s, product, product);
        if (count >> bit & 1) product = full_matmul(s, product, a);
        lw_scope_rewind(s, mark, &product, 1);
    }
    return count == 1 ? unchanged(s, a) : product;
}

/* A failed inverse goes round the products, which would turn its zero cotangent into NaN. */
static lw_array *power_of_inverse(lw_scope *s, lw_array *a, uint64_t count,
                                  const lw_linalg_options *options) {
    lw_array *status = poison;
    lw_linalg_options inner = divert_status(s, "matrix_power", options, &status);
    lw_array *inverse = lw_inv(s, a, &inner), *sound = status_is_ok(s, status);
    deliver_status(s, "matrix_power", options, status);
    lw_array *power = repeated_product(s, cleared(s, sound, 2, inverse), count);
    return lw_where(s, insert_axes(s, sound, sound->rank, 2), power, inverse);
}

lw_array *lw_matrix_power(lw_scope *s, lw_array *a, int64_t power,
                          const lw_linalg_options *options) {
    square_check(s, "matrix_power", a);
    if (power < 0) return power_of_inverse(s, a, -(uint64_t)power, options);
    deliver_success(s, "matrix_power", options, a);
    if (!scope_ok(s)) return poison;
    a = promote(s, "matrix_power", a, dtype_computed(a->dtype));
    if (power > 0) return repeated_product(s, a, (uint64_t)power);
    lw_dim n = scope_ok(s) ? a->shape[a->rank - 1] : 0;
    return lw_broadcast_to(s, beside(s, lw_eye(s, a->dtype, n, n, 0), a), a->rank, a->shape);
}
