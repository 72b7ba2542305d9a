/* The matrix product. A batch axis that only one operand has is a free axis of a general
 * contraction: that operand is never copied along it, and a device may fold it into the matrices.
 */
#include "graph/graph.h"
#include "ops/ops.h"
#include "ops/unchanged.h"

enum { LONG_DOT_PRODUCT = 256 };

typedef struct {
    int64_t settled; /* autocast leaves it alone, and its derivatives too */
} matmul_attributes;

static const matmul_attributes ordinary = {false}, settled = {true};

extern const primitive matmul_primitive;

static lw_array *product(lw_scope *s, const matmul_attributes *kind, lw_array *a, lw_array *b) {
    return apply(s, &matmul_primitive, kind, (lw_array *[]){a, b});
}

/* Either operand may be a vector here, so that the message shows what the user passed. */
static bool require_inner_sizes(lw_scope *s, const lw_array *a, const lw_array *b) {
    lw_dim columns = a->shape[a->rank - 1], rows = b->shape[b->rank > 1 ? b->rank - 2 : 0];
    if (!require(s, "matmul", columns, DIM_EQUAL, rows))
        scope_fail(s, LW_ERROR_VALUE,
                   "matmul: shapes %s and %s do not fit: %s columns meet %s rows",
                   array_shape_phrase(a).chars, array_shape_phrase(b).chars,
                   dim_phrase(columns).chars, dim_phrase(rows).chars);
    return scope_ok(s);
}

static void matmul_shape(lw_scope *s, call *c) {
    lw_dtype dtype = c->operands[0]->dtype;
    if (dtype_computed(dtype) != dtype)
        scope_fail(s, LW_ERROR_TYPE, "matmul: cannot accumulate in %s", lw_dtype_name(dtype));
    if (require_dtypes(s, c, 0, KINDS_ALL) &&
        require_inner_sizes(s, c->operands[0], c->operands[1]))
        declare_result(s, c, 0, dtype, 2, (lw_dim[]){core_shape(c, 0)[0], core_shape(c, 1)[1]});
}

static void matmul_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_add(s, r, (region_step){.kind = STEP_PRODUCT, .input_count = 2, .output_count = 1},
               r->inputs, r->outputs);
}

static void matmul_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *a = c->operands[0], *b = c->operands[1];
    out[0] = add_tangents(s, t[0] ? product(s, c->attributes, t[0], b) : NULL,
                          t[1] ? product(s, c->attributes, a, t[1]) : NULL);
}

/* Moves the batch axes in `summed` into the rows of the matrices. */
static lw_array *fold_into_rows(lw_scope *s, lw_array *x, int batch_rank, axis_set summed) {
    x = insert_axes(s, x, 0, batch_rank + 2 - x->rank);
    if (!scope_ok(s)) return poison;
    int order[LW_MAX_RANK], kept = batch_rank - __builtin_popcountll(summed);
    lw_dim shape[LW_MAX_RANK], rows = x->shape[batch_rank];
    for (int i = 0, front = 0, back = kept; i < x->rank; i++) {
        bool stays = i < batch_rank && !axis_set_has(summed, i);
        if (stays) shape[front] = x->shape[i];
        if (axis_set_has(summed, i)) rows = dim_multiply(s, rows, x->shape[i]);
        order[stays ? front++ : back++] = i;
    }
    shape[kept] = rows;
    shape[kept + 1] = x->shape[batch_rank + 1];
    return lw_reshape(s, lw_permute_dims(s, x, x->rank, order), kept + 2, shape);
}

/* G B^H, or A^H G. Each is P^T Q, and the axes along which the linear operand is shared join the
 * rows that are summed over. So weights that a batch shares get one gradient, and never one per
 * item. */
static void matmul_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    int linear = linear_factor(s, c);
    const lw_array *x = c->operands[linear];
    lw_array *other = conjugate(s, c->operands[1 - linear]);
    axis_set shared = 0;
    for (int i = 0, missing = c->batch_rank + 2 - x->rank; i < c->batch_rank; i++)
        if (c->batch[i] != 1 && (i < missing || x->shape[i - missing] == 1))
            shared |= (axis_set)1 << i;
    lw_array *p = linear == 0 ? lw_matrix_transpose(s, g[0]) : other;
    lw_array *q = linear == 0 ? lw_matrix_transpose(s, other) : g[0];
    p = fold_into_rows(s, p, c->batch_rank, shared);
    q = fold_into_rows(s, q, c->batch_rank, shared);
    out[linear] =
        lw_reshape(s, product(s, c->attributes, lw_matrix_transpose(s, p), q), x->rank, x->shape);
}

static precision_class matmul_precision(const node *n) {
    return ((const matmul_attributes *)n->attributes)->settled ? PRECISION_FLOAT32 : PRECISION_HALF;
}

const primitive matmul_primitive = {
    .name = "matmul",
    .operand_count = 2,
    .result_count = 1,
    .attributes = SCHEMA(matmul_attributes, FIELD(matmul_attributes, settled, FIELD_INTEGER)),
    .core_rank = 2,
    .shape = matmul_shape,
    .lower = matmul_lower,
    .precision_of = matmul_precision,
    .settled = &settled,
    .jvp = matmul_jvp,
    .transpose = matmul_transpose,
};

static lw_array *product_with_vector(lw_scope *s, const matmul_attributes *kind, lw_array *a,
                                     lw_array *b) {
    if (!scope_ok(s) || !require_inner_sizes(s, a, b)) return poison;
    /* Blocks of a product would use one lane of each vector for this. */
    if (a->rank == b->rank && a->shape[0] > LONG_DOT_PRODUCT)
        return lw_sum(s, lw_multiply(s, a, b), LW_ALL_AXES, NULL, false);
    int dropped[2], count = 0;
    if (a->rank == 1) dropped[count++] = -2;
    if (b->rank == 1) dropped[count++] = -1;
    lw_array *row = insert_axes(s, a, 0, a->rank == 1),
             *column = insert_axes(s, b, 1, b->rank == 1);
    return lw_squeeze(s, product(s, kind, row, column), count, dropped);
}

static lw_array *multiply_matrices(lw_scope *s, const matmul_attributes *kind, lw_array *a,
                                   lw_array *b) {
    lw_array *operands[] = {a, b};
    if (!arrays_check(s, "matmul", 2, operands)) return poison;
    if (a->rank == 0 || b->rank == 0)
        scope_fail(s, LW_ERROR_VALUE, "matmul: shapes %s and %s include a scalar; use multiply",
                   array_shape_phrase(a).chars, array_shape_phrase(b).chars);
    lw_dtype dtype = common_dtype(2, operands);
    a = promote(s, "matmul", a, dtype_computed(dtype));
    b = promote(s, "matmul", b, dtype_computed(dtype));
    lw_array *result =
        a->rank == 1 || b->rank == 1 ? product_with_vector(s, kind, a, b) : product(s, kind, a, b);
    return promote(s, "matmul", result, dtype);
}

lw_array *lw_matmul(lw_scope *s, lw_array *a, lw_array *b) {
    return multiply_matrices(s, &ordinary, a, b);
}

lw_array *full_matmul(lw_scope *s, lw_array *a, lw_array *b) {
    return multiply_matrices(s, &settled, a, b);
}
