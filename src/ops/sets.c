/* Membership, and the results whose shapes depend on data. */
#include "devices/cpu/cpu.h"
#include "devices/devices.h"
#include "ops/gather.h"
#include "ops/placement.h"

bool require_known(lw_scope *s, const char *operation, const lw_array *x, const char *remedy) {
    if (x->value)
        scope_fail(
            s, LW_ERROR_TYPE,
            "%s: the shape of the result depends on values, which this traced array of shape "
            "%s does not have. %s",
            operation, array_shape_phrase(x).chars, remedy);
    return scope_ok(s);
}

/* The host has to learn how many there are, so it finds them too. */
static void find_true(lw_scope *s, lw_array *mask, lw_array **coordinates) {
    lw_array *readable = on_host(s, mask);
    if (scope_ok(s)) cpu_nonzero(s, readable, coordinates);
    for (int i = 0; mask->device && i < mask->rank && scope_ok(s); i++)
        coordinates[i] = device_transfer(s, coordinates[i], mask->device);
}

void lw_nonzero(lw_scope *s, lw_array *x, lw_array **coordinates) {
    if (!coordinates) scope_fail(s, LW_ERROR_VALUE, "nonzero: there is no room for the results");
    if (array_check(s, "nonzero", x) && x->rank == 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "nonzero: needs at least one axis; reshape the scalar to (1,)");
    lw_array *mask = lw_astype(s, x, LW_BOOL);
    if (require_known(
            s, "nonzero", mask,
            "Keep every element and choose among them with lw.where, or use lw.argmax for "
            "the first"))
        find_true(s, mask, coordinates);
    for (int i = 0; !scope_ok(s) && x && coordinates && i < x->rank; i++) coordinates[i] = poison;
}

/* Whether each element of a sorted list differs from the one before it. */
static lw_array *starts_a_run(lw_scope *s, lw_array *sorted) {
    lw_array *changes = lw_not_equal(s, lw_slice(s, sorted, 0, 1, LW_OPEN_END, 1),
                                     lw_slice(s, sorted, 0, LW_OPEN_END, -1, 1));
    lw_array *first = uniform(s, 1, LW_BOOL, 1, (lw_dim[]){dim_min(s, sorted->shape[0], 1)});
    return lw_concat(s, 2, (lw_array *[]){first, changes}, 0);
}

lw_array *lw_unique(lw_scope *s, lw_array *x, lw_array **indices, lw_array **inverse,
                    lw_array **counts) {
    if (!array_check(s, "unique", x)) x = poison;
    lw_array *flat = flattened(s, x);
    lw_array *order = indices || inverse ? lw_argsort(s, flat, 0, false) : NULL;
    lw_array *sorted = order ? gather_elements(s, flat, order) : lw_sort(s, flat, 0, false);
    lw_array *is_start = starts_a_run(s, sorted);
    lw_array *starts = poison;
    if (require_known(s, "unique", is_start,
                      "Use lw.sort and compare neighbours, or count with x.at[indices].add(1)"))
        find_true(s, is_start, &starts);
    if (indices) *indices = gather_elements(s, order, starts);
    if (inverse) {
        lw_array *runs = lw_subtract(s, lw_cumulative_sum(s, is_start, 0, false), lw_int(s, 1));
        runs = scatter(s, SCATTER_SET, runs, 0, (dim_list){1, order->shape},
                       (array_list){1, &order}, runs);
        *inverse = lw_reshape(s, runs, x->rank, x->shape);
    }
    if (counts) {
        lw_array *end = uniform(s, flat->shape[0], LW_INT64, 1, (lw_dim[]){1});
        lw_array *edges = lw_concat(s, 2, (lw_array *[]){starts, end}, 0);
        *counts = lw_subtract(s, lw_slice(s, edges, 0, 1, LW_OPEN_END, 1), starts);
    }
    return gather_elements(s, sorted, starts);
}

/* Membership */

/* For real numbers. It also gives each one's place in the sorted set. */
static lw_array *is_listed(lw_scope *s, lw_array *x, lw_array *set, lw_array **places) {
    lw_array *sorted = lw_sort(s, set, 0, false);
    *places = lw_searchsorted(s, sorted, x, false);
    return lw_logical_and(s, lw_less(s, *places, size_value(s, set->shape[0], LW_INT64)),
                          lw_equal(s, gather_elements(s, sorted, *places), x));
}

/* A complex number is known by the places of its parts among those of the set, which make the two
 * digits of one integer. It is -1 if either part is missing. */
static lw_array *code_of(lw_scope *s, lw_array *z, lw_array *set) {
    lw_array *high, *low;
    lw_array *has_real = is_listed(s, lw_real(s, z), lw_real(s, set), &high);
    lw_array *has_imag = is_listed(s, lw_imag(s, z), lw_imag(s, set), &low);
    lw_array *code = lw_add(s, lw_multiply(s, high, size_value(s, set->shape[0], LW_INT64)), low);
    return lw_where(s, lw_logical_and(s, has_real, has_imag), code, lw_int(s, -1));
}

/* Known integers in a narrow range need only a table of flags. It gives NULL for any others. */
static lw_array *is_flagged(lw_scope *s, lw_array *x, lw_array *set) {
    if (!dtype_is(set->dtype, KINDS_EXACT) || set->value || set->device || set->shape[0] == 0)
        return NULL;
    set = lw_astype(s, set, LW_INT64);
    lw_array *low = lw_min(s, set, LW_ALL_AXES, NULL, false),
             *high = lw_max(s, set, LW_ALL_AXES, NULL, false);
    if (!scope_ok(s) || low->value) return NULL;
    uint64_t range = *(const uint64_t *)high->data - *(const uint64_t *)low->data;
    if (range / 16 > (uint64_t)(set->shape[0] + 65536)) return NULL;
    /* The flag at -1 stays false, for all that is too low. What is too high is gathered as false.
     */
    lw_array *places = lw_subtract(s, set, low);
    lw_array *flags =
        scatter(s, SCATTER_SET, uniform(s, 0, LW_BOOL, 1, (lw_dim[]){(int64_t)range + 2}), 0,
                (dim_list){1, set->shape}, (array_list){1, &places}, lw_bool(s, true));
    places = lw_subtract(s, lw_astype(s, x, LW_INT64), low);
    return gather_elements(s, flags, lw_maximum(s, places, lw_int(s, -1)));
}

/* No integer dtype holds both a signed one and uint64. They can only agree below 2^63, where their
 * bits are the same. */
static lw_array *isin_across_signs(lw_scope *s, lw_array *x, lw_array *set) {
    lw_array *x_bits = lw_astype(s, x, LW_UINT64), *set_bits = lw_astype(s, set, LW_UINT64);
    lw_array *fits_both = lw_less_equal(s, x_bits, lw_int(s, INT64_MAX));
    return lw_logical_and(s, fits_both, lw_isin(s, x_bits, set_bits));
}

lw_array *lw_isin(lw_scope *s, lw_array *x, lw_array *set) {
    lw_array *operands[] = {x, set}, *places;
    if (!arrays_check(s, "isin", 2, operands)) return poison;
    lw_dtype dtype = common_dtype(2, operands);
    if (dtype_is(x->dtype, KINDS_INTEGER) && dtype_is(set->dtype, KINDS_INTEGER) &&
        dtype == LW_FLOAT64)
        return isin_across_signs(s, x, set);
    if (!fits_dtype(x, dtype) || !fits_dtype(set, dtype))
        return beside(s, lw_zeros(s, LW_BOOL, x->rank, x->shape), x->device ? x : set);
    x = lw_astype(s, x, dtype);
    set = flattened(s, lw_astype(s, set, dtype));
    lw_array *found = scope_ok(s) ? is_flagged(s, x, set) : poison;
    if (found) return found;
    if (!dtype_is(dtype, KIND_COMPLEX)) return is_listed(s, x, set, &places);
    lw_array *codes = code_of(s, x, set);
    return lw_logical_and(s, lw_greater_equal(s, codes, lw_int(s, 0)),
                          is_listed(s, codes, code_of(s, set, set), &places));
}
