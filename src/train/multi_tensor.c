/* Passes over a list of arrays that also reduce them all to one number.
 *
 * Each array is seen as short blocks. The compiler fuses a block's reduction with the work on its
 * elements, and the regions of all the arrays share a dispatch. One number for each block is left
 * for a second, tiny pass. */
#include "compile/composite.h"
#include "lanewise/linear_systems.h"
#include "ops/gather.h"
#include "train/formula.h"
#include "train/gradients.h"

enum { LONGEST_BLOCK = 1024, SHORTEST_BLOCK = 16 };

/* A matrix whose rows are blocks. A size that has no such divisor is one block. */
static lw_array *in_blocks(lw_scope *s, lw_array *x) {
    lw_dim size = shape_size(s, x->rank, x->shape);
    if (!dim_is_symbolic(size) && size > LONGEST_BLOCK)
        for (int64_t length = LONGEST_BLOCK; length >= SHORTEST_BLOCK; length--)
            if (size % length == 0) return lw_reshape(s, x, 2, (lw_dim[]){size / length, length});
    return lw_reshape(s, x, 2, (lw_dim[]){1, size});
}

static lw_array *finite_blocks(lw_scope *s, lw_array *blocks) {
    return lw_all(s, lw_isfinite(s, blocks), 1, (int[]){1}, false);
}

/* Joins the vectors that are not NULL, beside the first. With none, it gives an empty one. */
static lw_array *joined(lw_scope *s, array_list vectors, lw_dtype dtype) {
    vectors = list_pick(s, vectors, list_marks(s, vectors));
    if (vectors.count == 0) return lw_zeros(s, dtype, 1, (lw_dim[]){0});
    for (int i = 1; i < vectors.count; i++)
        vectors.items[i] = beside(s, vectors.items[i], vectors.items[0]);
    return lw_concat(s, vectors.count, vectors.items, 0);
}

static lw_array *all_of(lw_scope *s, array_list flags) {
    return lw_all(s, joined(s, flags, LW_BOOL), LW_ALL_AXES, NULL, false);
}

lw_array *gradients_are_finite(lw_scope *s, int count, const lw_gradient *gradients) {
    array_list flags = list_new(s, count);
    for (int i = 0; i < flags.count; i++)
        if (gradients[i].values)
            flags.items[i] = finite_blocks(s, in_blocks(s, gradients[i].values));
    return all_of(s, flags);
}

/* Linear combinations. What is not finite in an operand is not finite in the result either, so only
 * that is looked at. */

static lw_array *scaled(lw_scope *s, lw_array *factor, lw_array *x, lw_dtype dtype) {
    x = lw_astype(s, x, dtype_computed(dtype));
    return lw_multiply(s, factor_for(s, factor, x), x);
}

/* `y` may be NULL. */
static lw_array *dense_sum(lw_scope *s, lw_array *a, lw_array *x, lw_array *b, lw_array *y,
                           lw_dtype dtype, lw_array **flags) {
    lw_array *sum = scaled(s, a, in_blocks(s, x), dtype);
    if (y) sum = lw_add(s, sum, scaled(s, b, in_blocks(s, y), dtype));
    sum = lw_astype(s, sum, dtype);
    *flags = finite_blocks(s, sum);
    return lw_reshape(s, sum, x->rank, x->shape);
}

/* `y` is sparse, and `x` may be. */
static lw_gradient sparse_sum(lw_scope *s, lw_array *a, lw_gradient x, lw_array *b, lw_gradient y,
                              lw_dtype dtype, lw_array **flags) {
    lw_gradient sum = {0};
    if (x.indices) x = gradient_as_list(s, x);
    y = x.indices ? gradient_as_list(s, y)
                  : gradient_for_table(s, "multi_tensor.axpby", y, x.values);
    lw_array *terms[] = {scaled(s, a, x.values, dtype), scaled(s, b, y.values, dtype)};
    if (x.indices) {
        lw_array *lists[] = {lw_astype(s, x.indices, LW_INT64), lw_astype(s, y.indices, LW_INT64)};
        sum = (lw_gradient){lw_concat(s, 2, terms, 0), lw_concat(s, 2, lists, 0)};
    } else {
        sum.values = scatter(s, SCATTER_ADD, terms[0], terms[0]->rank - 1,
                             (dim_list){1, y.indices->shape}, LIST_OF(y.indices), terms[1]);
    }
    sum.values = lw_astype(s, sum.values, dtype);
    *flags = finite_blocks(s, in_blocks(s, sum.values));
    return sum;
}

static lw_gradient combination(lw_scope *s, int position, lw_array *a, lw_gradient x, lw_array *b,
                               lw_gradient y, lw_array **flags) {
    if (!x.values && !y.values) return x;
    if (!x.values || (x.indices && y.values && !y.indices))
        return combination(s, position, b, y, a, x, flags);
    lw_dtype dtype =
        dtype_inexact(common_dtype(y.values ? 2 : 1, (lw_array *[]){x.values, y.values}));
    if (y.values && !x.indices &&
        !gradient_check_shape(s, "multi_tensor.axpby", position, y, x.values))
        return x;
    if (y.indices) return sparse_sum(s, a, x, b, y, dtype, flags);
    return (lw_gradient){dense_sum(s, a, x.values, b, y.values, dtype, flags), x.indices};
}

/* (a, b, x..., y...) -> (all finite, results...) */
static array_list combine(lw_scope *s, array_list inputs, void *context) {
    (void)context;
    int count = (inputs.count - 2) / 4;
    array_list x = list_tail(inputs, 2), y = list_tail(x, 2 * count), flags = list_new(s, count);
    lw_gradient *results = scope_allocate(s, count, sizeof *results);
    for (int i = 0; i < count && scope_ok(s); i++)
        results[i] = combination(s, i, inputs.items[0], gradient_in(x, i), inputs.items[1],
                                 gradient_in(y, i), &flags.items[i]);
    return list_join(s, LIST_OF(all_of(s, flags)), gradients_list(s, count, results));
}

static lw_array *run_combination(lw_scope *s, const char *operation, int count, lw_array *a,
                                 const lw_gradient *x, lw_array *b, const lw_gradient *y,
                                 lw_gradient *results) {
    static program_cache cache;
    require_scalar(s, operation, "a factor", a, KINDS_REAL);
    require_scalar(s, operation, "a factor", b, KINDS_REAL);
    if (count > 0 && !results)
        scope_fail(s, LW_ERROR_VALUE, "%s: the list of results is NULL", operation);
    if (!gradients_check(s, operation, count, x) || !gradients_check(s, operation, count, y))
        return poison;
    array_list lists = list_join(s, gradients_list(s, count, x), gradients_list(s, count, y));
    array_list outputs = composite_run(s, &cache, (donation){0}, (routine){combine},
                                       list_join(s, LIST_OF(a, b), lists));
    for (int i = 0; results && i < count && scope_ok(s); i++)
        results[i] = gradient_in(list_tail(outputs, 1), i);
    return first_of(outputs);
}

lw_array *lw_multi_tensor_axpby(lw_scope *s, int count, lw_array *a, const lw_gradient *x,
                                lw_array *b, const lw_gradient *y, lw_gradient *results) {
    return run_combination(s, "multi_tensor.axpby", count, a, x, b, y, results);
}

lw_array *lw_multi_tensor_scale(lw_scope *s, int count, const lw_gradient *x, lw_array *factor,
                                lw_gradient *results) {
    const lw_gradient *absent = scope_allocate(s, larger(count, 0), sizeof *absent);
    return run_combination(s, "multi_tensor.scale", count, factor, x, factor, absent, results);
}

/* The norm */

static lw_array *distinct_values(lw_scope *s, lw_gradient g) {
    if (!g.indices) return g.values;
    g = gradient_as_list(s, g);
    g.values = lw_astype(s, g.values, dtype_computed(dtype_inexact(g.values->dtype)));
    return sum_repeated_rows(s, g, NULL);
}

static lw_array *block_squares(lw_scope *s, lw_array *blocks, lw_dtype dtype) {
    lw_array *squares = lw_square(s, lw_astype(s, lw_real(s, blocks), dtype));
    if (dtype_is(blocks->dtype, KIND_COMPLEX))
        squares = lw_add(s, squares, lw_square(s, lw_astype(s, lw_imag(s, blocks), dtype)));
    return lw_sum(s, squares, 1, (int[]){1}, false);
}

/* At zero its slope is 0, as that of linalg.norm is, and not 0 times infinity. */
static lw_array *root_of_total(lw_scope *s, lw_array *squares) {
    lw_array *total = lw_sum(s, squares, LW_ALL_AXES, NULL, false);
    lw_array *zero = lw_int(s, 0), *vanishes = lw_equal(s, total, zero);
    return lw_where(s, vanishes, zero, lw_sqrt(s, lw_where(s, vanishes, lw_int(s, 1), total)));
}

static lw_array *scaled_norms(lw_scope *s, lw_array *x) {
    x = lw_astype(s, x, dtype_computed(dtype_inexact(x->dtype)));
    return lw_vector_norm(s, x, 2, 1, (int[]){-1}, false);
}

/* (x...) -> (all finite, norm). Where the device has a dtype in which no square of an array can
 * overflow or vanish, its blocks are squared in that. Otherwise each is scaled, which costs more.
 */
static array_list measure(lw_scope *s, array_list x, void *context) {
    (void)context;
    int count = x.count / 2;
    array_list squares = list_new(s, count), norms = list_new(s, count + 1);
    lw_dtype dtype = LW_FLOAT32;
    bool any_is_scaled = false;
    for (int i = 0; i < count && scope_ok(s); i++) {
        lw_gradient g = gradient_in(x, i);
        if (!g.values) continue;
        lw_dtype own = dtype_real_part(dtype_inexact(g.values->dtype));
        lw_dtype roomy = own == LW_FLOAT16 ? LW_FLOAT32 : widest_float(g.values);
        lw_array *blocks = in_blocks(s, distinct_values(s, g));
        if (own == LW_FLOAT64) dtype = LW_FLOAT64;
        if (own == LW_FLOAT16 || dtype_computed(own) != roomy) {
            squares.items[i] = block_squares(s, blocks, roomy);
        } else {
            norms.items[i] = scaled_norms(s, blocks);
            any_is_scaled = true;
        }
    }
    lw_array *norm = root_of_total(s, joined(s, squares, dtype));
    if (any_is_scaled) {
        norms.items[count] = flattened(s, norm);
        norm = scaled_norms(s, joined(s, norms, dtype));
    }
    norm = lw_astype(s, norm, dtype);
    return list_copy(s, LIST_OF(lw_isfinite(s, norm), norm));
}

lw_array *lw_multi_tensor_l2norm(lw_scope *s, int count, const lw_gradient *x, lw_array **norm) {
    static program_cache cache;
    gradients_check(s, "multi_tensor.l2norm", count, x);
    array_list outputs =
        composite_run(s, &cache, (donation){0}, (routine){measure}, gradients_list(s, count, x));
    if (norm) *norm = first_of(list_tail(outputs, 1));
    return first_of(outputs);
}
