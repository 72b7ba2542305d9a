/* Sums of bags of a table's rows. A gather and a scatter would do, but they write every row out and
 * read it again, so this is a primitive. */
#include "lanewise/ragged.h"
#include "ops/gather.h"
#include "train/layer.h"
#include "train/list_checks.h"
#include "transforms/vjp.h"

/* sum_bags(table, indices, ends[, weights]). Bag m is the indices from ends[m - 1] up to ends[m].
 * As with a gather, any integers are safe. */
enum { TABLE, INDICES, ENDS, WEIGHTS };

static int bags_core_rank(const void *attributes, int operand) {
    (void)attributes;
    return operand == TABLE ? 2 : 1;
}

static bool is_weighted(const call *c) { return c->operand_count > WEIGHTS; }

static void bags_shape(lw_scope *s, call *c) {
    const char *name = c->primitive->name;
    if (c->operand_count != WEIGHTS + is_weighted(c)) {
        scope_fail(s, LW_ERROR_VALUE, "%s: takes 3 or 4 operands, not %d", name, c->operand_count);
        return;
    }
    lw_dtype dtype = dtype_computed(c->operands[TABLE]->dtype);
    if (!dtype_is(dtype, KIND_FLOAT) || c->operands[INDICES]->dtype != LW_INT64 ||
        c->operands[ENDS]->dtype != LW_INT64 ||
        (is_weighted(c) && c->operands[WEIGHTS]->dtype != dtype))
        scope_fail(s, LW_ERROR_TYPE,
                   "%s: takes floats, int64 indices and ends, and weights of the result's dtype",
                   name);
    if (is_weighted(c) &&
        !require(s, name, core_shape(c, WEIGHTS)[0], DIM_EQUAL, core_shape(c, INDICES)[0]))
        scope_fail(s, LW_ERROR_VALUE, "%s: needs a weight for each index", name);
    declare_result(s, c, 0, dtype, 2, (lw_dim[]){core_shape(c, ENDS)[0], core_shape(c, TABLE)[1]});
}

static void bags_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_whole(s, r, STEP_SUM_BAGS, 0);
}

/* It is linear in the table, and in the weights. */
static void bags_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result) {
    for (int varied = 0; varied < c->operand_count; varied++) {
        if (!tangents[varied]) continue;
        lw_array *operands[WEIGHTS + 1], *term;
        for (int i = 0; i < c->operand_count; i++)
            operands[i] = i == varied ? tangents[i] : c->operands[i];
        apply_into(s, c->primitive, NULL, c->operand_count, operands, &term);
        result[0] = add_tangents(s, result[0], term);
    }
}

static lw_array *rows_at(lw_scope *s, lw_array *table, lw_array *indices) {
    return gather(s, lw_expand_dims(s, table, 1, (int[]){-3}), 1, LIST_OF(indices));
}

static array_list look_up(lw_scope *s, array_list table, void *indices) {
    return only_result(s, rows_at(s, first_of(table), indices));
}

/* The number of the bag moves on by one wherever a bag ends. */
static lw_array *bag_of_each_index(lw_scope *s, const call *c) {
    lw_array *steps =
        scatter(s, SCATTER_ADD, uniform(s, 0, LW_INT64, 1, core_shape(c, INDICES)), 0,
                (dim_list){1, core_shape(c, ENDS)}, LIST_OF(c->operands[ENDS]), lw_int(s, 1));
    return lw_cumulative_sum(s, steps, -1, false);
}

/* Each index gets the cotangent of its bag. The transpose of the look-up adds those into the table,
 * once for all the items that share it, and half precision is rounded only after that. */
static void bags_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    lw_array *table = c->operands[TABLE], *indices = c->operands[INDICES];
    lw_array *weights = is_weighted(c) ? c->operands[WEIGHTS] : NULL;
    lw_array *each = rows_at(s, g[0], bag_of_each_index(s, c));
    if (!is_linear(table)) {
        lw_array *rows = widened(s, rows_at(s, table, indices));
        out[WEIGHTS] = lw_sum(s, lw_multiply(s, each, rows), 1, (int[]){-1}, false);
        return;
    }
    if (weights && is_linear(weights)) fail_not_linear(s, c->primitive);
    if (weights) each = lw_multiply(s, each, lw_expand_dims(s, weights, 1, (int[]){-1}));
    lw_array *wide = array_like(s, table);
    if (!scope_ok(s)) return;
    wide->dtype = each->dtype;
    lw_array *sums =
        first_of(transpose_routine(s, (routine){look_up, indices}, LIST_OF(wide), LIST_OF(each)));
    out[TABLE] = lw_astype(s, sums, table->dtype);
}

const primitive sum_bags_primitive = {
    .name = "sum_bags",
    .operand_count = ANY_COUNT,
    .result_count = 1,
    .core_rank_of = bags_core_rank,
    .shape = bags_shape,
    .lower = bags_lower,
    .jvp = bags_jvp,
    .transpose = bags_transpose,
};

static bool check_bags(lw_scope *s, const char *name, const lw_array *table,
                       const lw_array *indices, const lw_array *weights) {
    if (real_check(s, name, table) && table->rank == 0)
        scope_fail(s, LW_ERROR_VALUE, "%s: the table is a scalar, and so has no rows", name);
    if (vector_check(s, name, "indices", indices) && weights && real_check(s, name, weights) &&
        (weights->rank != 1 || !require(s, name, weights->shape[0], DIM_EQUAL, indices->shape[0])))
        scope_fail(s, LW_ERROR_VALUE, "%s: the weights have shape %s, but the indices %s", name,
                   array_shape_phrase(weights).chars, array_shape_phrase(indices).chars);
    return scope_ok(s);
}

static lw_array *lengths_sum(lw_scope *s, const char *name, lw_array *table, lw_array *indices,
                             lw_array *lengths, lw_array *weights) {
    if (!check_bags(s, name, table, indices, weights)) return poison;
    lengths = checked_lengths(s, name, lengths, SUM_EQUALS, indices->shape[0], "indices");
    indices = checked_choices(s, name, "indices", indices, table->shape[0], "rows");
    if (!scope_ok(s)) return poison;

    lw_dim flat[] = {table->shape[0], shape_size(s, table->rank - 1, table->shape + 1)};
    lw_array *sums,
        *operands[] = {lw_reshape(s, lw_astype(s, table, dtype_inexact(table->dtype)), 2, flat),
                       indices, lw_cumulative_sum(s, lengths, 0, false),
                       weights ? lw_astype(s, weights, working_dtype(table)) : NULL};
    apply_into(s, &sum_bags_primitive, NULL, WEIGHTS + (weights != NULL), operands, &sums);
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, table->rank, table->shape);
    shape[0] = lengths->shape[0];
    return lw_reshape(s, sums, table->rank, shape);
}

lw_array *lw_lengths_sum(lw_scope *s, lw_array *table, lw_array *indices, lw_array *lengths,
                         lw_array *weights) {
    return lengths_sum(s, "lengths_sum", table, indices, lengths, weights);
}

lw_array *lw_lengths_mean(lw_scope *s, lw_array *table, lw_array *indices, lw_array *lengths) {
    lw_array *sums = lengths_sum(s, "lengths_mean", table, indices, lengths, NULL);
    if (!scope_ok(s)) return poison;
    lw_array *counts = lw_maximum(s, lw_astype(s, lengths, sums->dtype), lw_int(s, 1));
    return lw_divide(s, sums, insert_axes(s, counts, 1, sums->rank - 1));
}
