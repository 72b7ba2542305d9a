/* Gathering and scattering, which are each other's transposes. */
#include "ops/gather.h"

#include "base/checked.h"

static bool check_table(lw_scope *s, const call *c, int first_index) {
    const table_attributes *a = c->attributes;
    if (a->index_count < 1 || a->index_count != c->operand_count - first_index)
        scope_fail(s, LW_ERROR_VALUE, "%s: needs one array of indices for each indexed axis",
                   c->primitive->name);
    for (int i = first_index; i < c->operand_count; i++)
        if (c->operands[i]->dtype != LW_INT64)
            scope_fail(s, LW_ERROR_TYPE, "%s: indices must be int64", c->primitive->name);
    return scope_ok(s);
}

static array_list indices_of(const call *c) {
    int count = (int)((const table_attributes *)c->attributes)->index_count;
    return (array_list){count, (lw_array **)c->operands + c->operand_count - count};
}

static lw_array *apply_to_table(lw_scope *s, const primitive *p, table_attributes a,
                                lw_array *table, lw_array *updates, array_list indices) {
    lw_array *operands[2 + LW_MAX_RANK] = {table, updates}, *result;
    int count = updates ? 2 : 1;
    for (int i = 0; i < indices.count; i++) operands[count++] = indices.items[i];
    apply_into(s, p, &a, count, operands, &result);
    return result;
}

/* gather(table, indices...) */

static int gather_core_rank(const void *attributes, int operand) {
    const table_attributes *a = attributes;
    return operand == 0 ? (int)(a->index_count + a->slice_rank) : 0;
}

static void gather_shape(lw_scope *s, call *c) {
    const table_attributes *a = c->attributes;
    if (check_table(s, c, 1))
        declare_result(s, c, 0, c->operands[0]->dtype, (int)a->slice_rank,
                       core_shape(c, 0) + a->index_count);
}

static void gather_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_whole(s, r, STEP_GATHER, 0);
}

static void gather_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result) {
    const table_attributes *a = c->attributes;
    result[0] = gather(s, tangents[0], (int)a->slice_rank, indices_of(c));
}

/* The batch axes along which the table was broadcast become the scatter's list, so a shared table
 * gets one cotangent rather than one for each item. */
static void gather_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                             lw_array **cotangents) {
    const table_attributes *a = c->attributes;
    const lw_array *table = c->operands[0];
    int core_rank = gather_core_rank(a, 0), missing = c->batch_rank - (table->rank - core_rank);
    int shared[LW_MAX_RANK], places[LW_MAX_RANK], list_rank = 0, kept = 0;
    lw_dim list[LW_MAX_RANK], shape[LW_MAX_RANK];
    for (int i = 0; i < c->batch_rank; i++) {
        if (i >= missing && table->shape[i - missing] != 1) {
            shape[kept++] = c->batch[i];
        } else {
            list[list_rank] = c->batch[i];
            shared[list_rank++] = i;
        }
    }
    for (int i = 0; i < list_rank; i++) places[i] = kept + i;
    shape_copy(shape + kept, core_rank, core_shape(c, 0));

    lw_array *indices[LW_MAX_RANK];
    for (int i = 0; i < a->index_count; i++) {
        lw_array *own = c->operands[1 + i];
        own = insert_axes(s, own, 0, c->batch_rank - own->rank);
        indices[i] = lw_moveaxis(s, own, list_rank, shared, places);
    }
    lw_array *sums = scatter(s, SCATTER_ADD, uniform(s, 0, table->dtype, kept + core_rank, shape),
                             (int)a->slice_rank, (dim_list){list_rank, list},
                             (array_list){(int)a->index_count, indices},
                             lw_moveaxis(s, result_cotangents[0], list_rank, shared, places));
    cotangents[0] = lw_reshape(s, sums, table->rank, table->shape);
}

const primitive gather_primitive = {
    .name = "gather",
    .operand_count = ANY_COUNT,
    .result_count = 1,
    .attributes = SCHEMA(table_attributes, FIELD(table_attributes, index_count, FIELD_INTEGER),
                         FIELD(table_attributes, slice_rank, FIELD_INTEGER)),
    .core_rank_of = gather_core_rank,
    .shape = gather_shape,
    .precision = PRECISION_WIDEST,
    .lower = gather_lower,
    .jvp = gather_jvp,
    .transpose = gather_transpose,
};

lw_array *gather(lw_scope *s, lw_array *table, int slice_rank, array_list indices) {
    return apply_to_table(s, &gather_primitive, (table_attributes){indices.count, slice_rank},
                          table, NULL, indices);
}

lw_array *gather_along(lw_scope *s, lw_array *x, lw_array *indices, int axis) {
    if (!scope_ok(s)) return poison;
    return gather_elements(s, insert_axes(s, move_axis(s, x, axis, x->rank - 1), axis, 1), indices);
}

/* scatter(table, updates, indices...) */

static int scatter_core_rank(const void *attributes, int operand) {
    const table_attributes *a = attributes;
    return (int)((operand == 0 ? a->index_count : a->list_rank) +
                 (operand < 2 ? a->slice_rank : 0));
}

static scatter_mode mode_of(const call *c) { return *(const scatter_mode *)c->primitive->variant; }

static void scatter_shape(lw_scope *s, call *c) {
    const table_attributes *a = c->attributes;
    const char *name = c->primitive->name;
    if (!check_table(s, c, 2)) return;
    lw_dtype dtype = c->operands[0]->dtype;
    if (c->operands[1]->dtype != dtype ||
        (mode_of(c) == SCATTER_ADD && dtype_computed(dtype) != dtype))
        scope_fail(s, LW_ERROR_TYPE, "%s: cannot update %s with %s", name, lw_dtype_name(dtype),
                   lw_dtype_name(c->operands[1]->dtype));
    const lw_dim *table = core_shape(c, 0), *updates = core_shape(c, 1);
    bool fits =
        require_equal(s, name, a->slice_rank, table + a->index_count, updates + a->list_rank);
    for (int k = 2; k < c->operand_count; k++)
        fits &= require_equal(s, name, a->list_rank, core_shape(c, k), updates);
    if (!fits)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: updates of shape %s do not match the indices and a table of shape %s", name,
                   array_shape_phrase(c->operands[1]).chars,
                   array_shape_phrase(c->operands[0]).chars);
    declare_result(s, c, 0, dtype, scatter_core_rank(a, 0), table);
}

static void scatter_lower(lw_scope *s, const call *c, region *r) {
    region_whole(s, r, mode_of(c) == SCATTER_ADD ? STEP_SCATTER_ADD : STEP_SCATTER_SET, 0);
}

/* The same scatter, of other numbers. NULL stands for zeros. */
static lw_array *scatter_again(lw_scope *s, const call *c, lw_array *table, lw_array *updates) {
    return apply_to_table(s, c->primitive, *(const table_attributes *)c->attributes,
                          or_zeros(s, table, c->operands[0]), or_zeros(s, updates, c->operands[1]),
                          indices_of(c));
}

static void scatter_jvp(lw_scope *s, const call *c, lw_array *const *tangents, lw_array **result) {
    bool only_passes = mode_of(c) == SCATTER_ADD && !tangents[1];
    result[0] = only_passes ? tangents[0] : scatter_again(s, c, tangents[0], tangents[1]);
}

/* The slices of `table` at the places that the call writes, in the shape of its updates. */
static lw_array *read_back(lw_scope *s, const call *c, lw_array *table, int slice_rank) {
    const table_attributes *a = c->attributes;
    if (!scope_ok(s)) return poison;
    int batch_rank = table->rank - (int)a->index_count - slice_rank;
    return gather(s, insert_axes(s, table, batch_rank, (int)a->list_rank), slice_rank,
                  indices_of(c));
}

/* Which updates are not overwritten by later ones: scatter their numbers, and see who is left. */
static lw_array *survivors(lw_scope *s, const call *c) {
    const table_attributes *a = c->attributes;
    dim_list list = {(int)a->list_rank, core_shape(c, 1)};
    lw_array *numbers = lw_reshape(s, iota_on(s, shape_size(s, list.count, list.items), c->device),
                                   list.count, list.items);
    lw_array *blank = uniform(s, 0, LW_INT64, (int)a->index_count, core_shape(c, 0));
    lw_array *last = scatter(s, SCATTER_SET, blank, 0, list, indices_of(c), numbers);
    lw_array *survives = lw_equal(s, read_back(s, c, last, 0), numbers);
    return insert_axes(s, survives, survives->rank, (int)a->slice_rank);
}

static void scatter_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                              lw_array **cotangents) {
    const table_attributes *a = c->attributes;
    lw_array *g = result_cotangents[0];
    bool overwrites = mode_of(c) == SCATTER_SET;
    if (is_linear(c->operands[0])) cotangents[0] = overwrites ? scatter_again(s, c, g, NULL) : g;
    if (!is_linear(c->operands[1])) return;
    cotangents[1] = read_back(s, c, g, (int)a->slice_rank);
    if (overwrites && a->list_rank > 0)
        cotangents[1] = lw_where(s, survivors(s, c), cotangents[1], lw_int(s, 0));
}

#define SCATTER(text, mode)                                                                        \
    .name = (text), .operand_count = ANY_COUNT, .result_count = 1,                                 \
    .attributes = SCHEMA(table_attributes, FIELD(table_attributes, index_count, FIELD_INTEGER),    \
                         FIELD(table_attributes, slice_rank, FIELD_INTEGER),                       \
                         FIELD(table_attributes, list_rank, FIELD_INTEGER)),                       \
    .variant = &(const scatter_mode){mode}, .core_rank_of = scatter_core_rank,                     \
    .shape = scatter_shape, .lower = scatter_lower, .jvp = scatter_jvp,                            \
    .transpose = scatter_transpose

const primitive scatter_set_primitive = {SCATTER("scatter_set", SCATTER_SET),
                                         .precision = PRECISION_WIDEST};
const primitive scatter_add_primitive = {SCATTER("scatter_add", SCATTER_ADD)};

/* `x`, with its last axes broadcast to `core` and any before them left alone. */
static lw_array *with_core(lw_scope *s, lw_array *x, int core_rank, const lw_dim *core) {
    lw_dim shape[LW_MAX_RANK];
    int batch_rank = (int)larger(x->rank - core_rank, 0);
    shape_copy(shape, batch_rank, x->shape);
    shape_copy(shape + batch_rank, core_rank, core);
    return lw_broadcast_to(s, x, batch_rank + core_rank, shape);
}

lw_array *scatter(lw_scope *s, scatter_mode mode, lw_array *table, int slice_rank, dim_list list,
                  array_list indices, lw_array *updates) {
    if (!scope_ok(s) || !rank_check(s, "scatter", list.count + slice_rank)) return poison;
    lw_dim core[LW_MAX_RANK];
    shape_copy(core, list.count, list.items);
    shape_copy(core + list.count, slice_rank, table->shape + table->rank - slice_rank);
    lw_array *listed[LW_MAX_RANK];
    for (int i = 0; i < indices.count; i++)
        listed[i] = with_core(s, indices.items[i], list.count, list.items);
    lw_dtype dtype = mode == SCATTER_ADD ? dtype_computed(table->dtype) : table->dtype;
    lw_array *result = apply_to_table(
        s, mode == SCATTER_ADD ? &scatter_add_primitive : &scatter_set_primitive,
        (table_attributes){indices.count, slice_rank, list.count}, lw_astype(s, table, dtype),
        with_core(s, lw_astype(s, updates, dtype), list.count + slice_rank, core),
        (array_list){indices.count, listed});
    return lw_astype(s, result, table->dtype);
}
