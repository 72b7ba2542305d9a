/* Making ragged lists, cutting them apart, and counting the rows that they name. */
#include "lanewise/ragged.h"

#include <math.h>

#include "devices/cpu/cpu.h"
#include "lanewise/symbolic.h"
#include "ops/gather.h"
#include "train/layer.h"
#include "train/list_checks.h"

/* Splitting */

/* Known lengths stay numbers even under jit, and stretch to expressions in a symbolic size. */
static void read_known(lw_scope *s, lw_array *lengths, const lw_dim *stretch_to, lw_dim *sizes) {
    lw_array *wide = array_new(s, LW_INT64, 1, lengths->shape);
    array_allocate(s, wide);
    if (scope_ok(s)) cpu_copy(s, on_host(s, lengths), wide);
    int64_t count = lengths->shape[0];
    for (int64_t i = 0; i < count && scope_ok(s); i++)
        sizes[i] = larger(((const int64_t *)wide->data)[i], -(INT64_C(1) << 62)); /* no symbol */
    if (!stretch_to) return;
    lw_dim factor = dim_divide(s, *stretch_to, larger(dim_sum(s, count, sizes), 1));
    for (int64_t i = 0; i < count; i++) sizes[i] = dim_multiply(s, sizes[i], factor);
}

static void read_traced(lw_scope *s, lw_array *lengths, lw_dim size, bool scale, lw_dim *sizes) {
    int64_t count = lengths->shape[0];
    if (scale) {
        lw_array *total = lw_sum(s, lengths, LW_ALL_AXES, NULL, false);
        lengths = lw_multiply(s, lengths, lw_floor_divide(s, size_value(s, size, LW_INT64), total));
    }
    for (int64_t i = 0; i < count && scope_ok(s); i++)
        sizes[i] = lw_dim_from(s, lw_select(s, lengths, 0, i), 0, dim_bounds(size).high);
}

static void split_by_lengths(lw_scope *s, lw_array *x, lw_array *lengths, int axis, bool scale,
                             int count, lw_array **parts) {
    const char *name = "split_by_lengths";
    if (!array_check(s, name, x) || !vector_check(s, name, "lengths", lengths)) return;
    axis = axis_resolve(s, name, axis, x->rank);
    if (lengths->shape[0] != count)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: needs a fixed number of parts, one for each of %s lengths", name,
                   dim_phrase(lengths->shape[0]).chars);
    if (!parts && count > 0)
        scope_fail(s, LW_ERROR_VALUE, "%s: `parts` is NULL; give room for the results", name);
    if (!scope_ok(s)) return;
    lw_dim size = x->shape[axis];
    lw_array *checked = checked_lengths(s, name, lengths, scale ? SUM_DIVIDES : SUM_EQUALS, size,
                                        "elements on the axis");
    lw_dim *sizes = scope_allocate(s, count, sizeof *sizes);
    if (!scope_ok(s) || count == 0) return;
    if (lengths->value)
        read_traced(s, checked, size, scale, sizes);
    else
        read_known(s, lengths, scale ? &size : NULL, sizes);
    lw_split_by_dims(s, x, axis, count, sizes, parts);
}

void lw_split_by_lengths(lw_scope *s, lw_array *x, lw_array *lengths, int axis, bool scale,
                         int count, lw_array **parts) {
    split_by_lengths(s, x, lengths, axis, scale, count, parts);
    for (int i = 0; parts && !scope_ok(s) && i < count; i++) parts[i] = poison;
}

/* From dense features */

static bool check_dense(lw_scope *s, const char *name, const lw_array *values,
                        const lw_array *present, const lw_array *ids) {
    if (!array_check(s, name, values) || !array_check(s, name, present) ||
        !vector_check(s, name, "ids", ids))
        return false;
    if (values->rank < 2 || present->rank != 2 ||
        !require(s, name, present->shape[0], DIM_EQUAL, values->shape[0]) ||
        !require(s, name, present->shape[1], DIM_EQUAL, values->shape[1]) ||
        !require(s, name, ids->shape[0], DIM_EQUAL, values->shape[1]))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: values, present and ids must have shapes (examples, features, ...), "
                   "(examples, features) and (features,), but have %s, %s and %s",
                   name, array_shape_phrase(values).chars, array_shape_phrase(present).chars,
                   array_shape_phrase(ids).chars);
    return scope_ok(s);
}

/* The rows and the columns of the true elements, of which there are `total`. Each goes to its rank
 * among them. The others go past the end, where a scatter drops them. */
static void locate_present(lw_scope *s, lw_array *present, lw_dim total, lw_array **places) {
    lw_array *flat = flattened(s, present);
    lw_array *rank = lw_subtract(s, lw_cumulative_sum(s, flat, 0, false), lw_int(s, 1));
    if (!scope_ok(s)) return;
    lw_array *target = lw_where(s, flat, rank, lw_int(s, INT64_MAX));
    lw_array *source =
        scatter(s, SCATTER_SET, uniform(s, 0, LW_INT64, 1, &total), 0, (dim_list){1, flat->shape},
                LIST_OF(target), iota(s, flat->shape[0]));
    lw_array *width = size_value(s, present->shape[1], LW_INT64);
    places[0] = lw_floor_divide(s, source, width);
    places[1] = lw_subtract(s, source, lw_multiply(s, places[0], width));
}

lw_array *lw_ragged_from_dense(lw_scope *s, lw_array *values, lw_array *present, lw_array *ids,
                               lw_array **lengths, lw_array **keys) {
    const char *name = "from_dense";
    if (!lengths || !keys) {
        scope_fail(s, LW_ERROR_VALUE, "%s: `lengths` or `keys` is NULL; give room for both", name);
        return poison;
    }
    *lengths = *keys = poison;
    if (!check_dense(s, name, values, present, ids)) return poison;
    int64_t most = dim_bounds(shape_size(s, 2, present->shape)).high;
    present = lw_astype(s, present, LW_BOOL);
    lw_array *counts = lw_sum(s, present, 1, (int[]){1}, false), *places[2] = {poison, poison};
    lw_dim total = lw_dim_from(s, lw_sum(s, counts, LW_ALL_AXES, NULL, false), 0, most);
    locate_present(s, present, total, places);
    *lengths = counts;
    *keys = gather_elements(s, ids, places[1]);
    return gather(s, values, values->rank - 2, (array_list){2, places});
}

/* Counting */

static bool check_counters(lw_scope *s, const char *name, const lw_array *counts,
                           const lw_array *last_steps, const lw_array *step, double half_life) {
    if (!(half_life > 0))
        scope_fail(s, LW_ERROR_VALUE, "%s: the half-life must be positive, not %g", name,
                   half_life);
    if (!real_check(s, name, counts) || !vector_check(s, name, "counts", counts) ||
        !real_check(s, name, last_steps) || !vector_check(s, name, "last steps", last_steps) ||
        !array_check(s, name, step) || !dtype_check(s, name, step->dtype, KINDS_INTEGER))
        return false;
    if (!require(s, name, counts->shape[0], DIM_EQUAL, last_steps->shape[0]) || step->rank > 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: needs counts and last steps of one shape, and one step, but their shapes "
                   "are %s, %s and %s",
                   name, array_shape_phrase(counts).chars, array_shape_phrase(last_steps).chars,
                   array_shape_phrase(step).chars);
    return scope_ok(s);
}

/* A row decays once however often it is named, since no time passes between those. */
void lw_count_rows(lw_scope *s, lw_array **counts, lw_array **last_steps, lw_array *indices,
                   lw_array *step, double half_life) {
    const char *name = "count_rows";
    if (!check_counters(s, name, counts ? *counts : NULL, last_steps ? *last_steps : NULL, step,
                        half_life))
        return;
    lw_array *rows = checked_choices(s, name, "indices", indices, (*counts)->shape[0], "rows");
    dim_list list = {rows->rank, rows->shape};
    lw_array *c = lw_astype(s, *counts, LW_FLOAT64), *last = lw_astype(s, *last_steps, LW_INT64);
    step = lw_astype(s, step, LW_INT64);
    if (isfinite(half_life)) {
        lw_array *age = lw_subtract(s, step, gather_elements(s, last, rows));
        lw_array *kept = lw_pow(s, lw_float(s, 0.5), lw_divide(s, age, lw_float(s, half_life)));
        lw_array *decayed = lw_multiply(s, gather_elements(s, c, rows), kept);
        c = scatter(s, SCATTER_SET, c, 0, list, LIST_OF(rows), decayed);
    }
    *counts = scatter(s, SCATTER_ADD, c, 0, list, LIST_OF(rows), lw_int(s, 1));
    *last_steps = scatter(s, SCATTER_SET, last, 0, list, LIST_OF(rows), step);
}
