/* A Jacobian is a linear map under vmap, applied to a basis: the tangent map to a basis of the
 * inputs, or its transpose to a basis of the outputs. Here those are the sources, and the other
 * side the targets. A complex source has two steps for each element, 1 and i. */
#include "ops/ops.h"
#include "transforms/vjp.h"
#include "transforms/vmap.h"

static bool is_complex(const lw_array *x) { return dtype_is(x->dtype, KIND_COMPLEX); }
static lw_dim size_of(lw_scope *s, const lw_array *x) { return shape_size(s, x->rank, x->shape); }

static lw_dim step_count(lw_scope *s, const lw_array *x) {
    return dim_multiply(s, size_of(s, x), is_complex(x) ? 2 : 1);
}

/* `x` with its first axis replaced by those of `like`. */
static lw_array *unflatten_first(lw_scope *s, lw_array *x, const lw_array *like) {
    lw_dim shape[2 * LW_MAX_RANK];
    if (!scope_ok(s)) return poison;
    shape_copy(shape, like->rank, like->shape);
    shape_copy(shape + like->rank, x->rank - 1, x->shape + 1);
    return lw_reshape(s, x, like->rank + x->rank - 1, shape);
}

/* The share of one source in each of `total` steps. Its own begin at `first`. */
static lw_array *basis_of(lw_scope *s, const lw_array *source, lw_dim first, lw_dim total) {
    lw_dim size = size_of(s, source), shape[LW_MAX_RANK + 1] = {total};
    lw_array *own =
        insert_axes(s, lw_subtract(s, iota(s, total), size_value(s, first, LW_INT64)), 1, 1);
    lw_array *basis = lw_astype(s, lw_equal(s, own, iota(s, size)), source->dtype);
    if (is_complex(source)) {
        lw_array *second_half = lw_add(s, iota(s, size), size_value(s, size, LW_INT64));
        basis = lw_where(s, lw_equal(s, own, second_half), lw_complex(s, 0, 1), basis);
    }
    shape_copy(shape + 1, source->rank, source->shape);
    return lw_reshape(s, basis, source->rank + 1, shape);
}

static array_list map_basis(lw_scope *s, routine linear_map, array_list sources) {
    lw_dim total = 0, first = 0;
    for (int i = 0; i < sources.count; i++)
        total = dim_add(s, total, step_count(s, sources.items[i]));
    array_list basis = list_new(s, sources.count);
    for (int i = 0; i < basis.count; i++) {
        basis.items[i] = basis_of(s, sources.items[i], first, total);
        first = dim_add(s, first, step_count(s, sources.items[i]));
    }
    return map_leading_axis(s, linear_map, basis, NULL, NULL);
}

/* With R and I the answers to the steps 1 and i, a real target has R + iI, which is a gradient or a
 * complex function's derivative. A complex one has Wirtinger's (R - iI) / 2, conjugated in reverse.
 */
static lw_array *answers_to(lw_scope *s, lw_array *answers, const lw_array *source, lw_dim first,
                            bool in_reverse) {
    lw_dim size = size_of(s, source);
    lw_array *to_one = slice_axis(s, answers, 0, first, size, 1);
    if (!is_complex(source)) return to_one;
    lw_array *to_i = slice_axis(s, answers, 0, dim_add(s, first, size), size, 1);
    lw_array *turned = lw_multiply(s, to_i, lw_complex(s, 0, 1));
    if (!is_complex(answers)) return lw_add(s, to_one, turned);
    lw_array *wirtinger = lw_multiply(s, lw_subtract(s, to_one, turned), lw_float(s, 0.5));
    return in_reverse ? lw_conj(s, wirtinger) : wirtinger;
}

/* The output's axes come first. */
static lw_array *block_of(lw_scope *s, lw_array *answers, const lw_array *source, lw_dim first,
                          bool in_reverse) {
    lw_array *block = unflatten_first(s, answers_to(s, answers, source, first, in_reverse), source);
    if (in_reverse || !scope_ok(s)) return block;
    int order[LW_MAX_RANK];
    for (int i = 0; i < block->rank; i++) order[i] = (i + source->rank) % block->rank;
    return lw_permute_dims(s, block, block->rank, order);
}

typedef struct {
    routine f;
    array_list inputs;
} tangent_map;

static array_list push_forward(lw_scope *s, array_list tangents, void *context) {
    const tangent_map *at = context;
    dual_list out = jvp_call(s, "jacfwd", at->f, (dual_list){at->inputs, tangents});
    return instantiate(s, out.tangents, out.primals);
}

array_list jacobian(lw_scope *s, routine f, array_list inputs, bool in_reverse) {
    require_inexact(s, in_reverse ? "jacrev" : "jacfwd", inputs);
    array_list sources = inputs;
    routine linear_map = {push_forward, &(tangent_map){f, inputs}};
    if (in_reverse) {
        graph *linear;
        sources = linearize(s, "jacrev", f, inputs, &linear);
        linear_map = routine_of(pullback_of(s, linear));
    }
    if (sources.count == 0) {
        if (!in_reverse)
            routine_run(s, f, inputs); /* the caller may be waiting to see its outputs */
        return empty_list;
    }
    array_list answers = map_basis(s, linear_map, sources);
    array_list blocks = list_new(s, (int64_t)sources.count * answers.count);
    lw_dim first = 0;
    for (int i = 0; i < sources.count && scope_ok(s); i++) {
        for (int j = 0; j < answers.count; j++)
            blocks.items[in_reverse ? i * answers.count + j : j * sources.count + i] =
                block_of(s, answers.items[j], sources.items[i], first, in_reverse);
        first = dim_add(s, first, step_count(s, sources.items[i]));
    }
    return blocks;
}
