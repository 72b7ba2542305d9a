/* The kernels that move and order elements, against plain loops, on every instruction set. */
#include "check.h"

#include <math.h>

#include "devices/cpu/isa.h"
#include "ops/index.h"

static lw_array *random_integers(lw_scope *s, lw_dim count, int64_t low, int64_t high) {
    lw_array *x = array_new(s, LW_INT64, 1, &count);
    array_allocate(s, x);
    for (int64_t i = 0; scope_ok(s) && i < count; i++)
        ((int64_t *)x->data)[i] = random_between(low, high);
    return x;
}

static int64_t *integers(const lw_array *x) { return (int64_t *)x->data; }
static double *reals(const lw_array *x) { return (double *)x->data; }

static void on_each_instruction_set(lw_scope *s, void (*run)(lw_scope *s)) {
    const instruction_set *original = isa_current(s);
    for (int i = 0; isa_available(i); i++) {
        size_t mark = lw_scope_mark(s);
        isa_select(s, isa_available(i)->name);
        run(s);
        lw_scope_rewind(s, mark, NULL, 0);
    }
    isa_select(s, original->name);
}

/* Many of the indices are out of range, which the primitives must pass over. */
static void move_rows(lw_scope *s, lw_dim width) {
    enum { ROWS = 50, PICKS = 700 };
    lw_array *table = random_array(s, LW_FLOAT64, 2, (lw_dim[]){ROWS, width});
    lw_array *updates = random_array(s, LW_FLOAT64, 2, (lw_dim[]){PICKS, width});
    lw_array *indices = random_integers(s, PICKS, -ROWS - 9, ROWS + 9);
    lw_array *rows = lw_zeros(s, LW_FLOAT64, 2, updates->shape);
    lw_array *set = lw_copy(s, table), *summed = lw_copy(s, table);
    if (!CHECK(scope_ok(s))) return;
    integers(indices)[1] = INT64_MIN;
    integers(indices)[2] = INT64_MAX;
    for (int64_t i = 0; i < PICKS; i++) {
        int64_t row = integers(indices)[i] + (integers(indices)[i] < 0 ? ROWS : 0);
        for (int64_t j = 0; row >= 0 && row < ROWS && j < width; j++) {
            reals(rows)[i * width + j] = reals(table)[row * width + j];
            reals(set)[row * width + j] = reals(updates)[i * width + j];
            reals(summed)[row * width + j] += reals(updates)[i * width + j];
        }
    }
    array_list list = {1, &indices};
    dim_list shape = {1, indices->shape};
    lw_array *by_columns = lw_copy(s, lw_matrix_transpose(s, table));
    CHECK(identical(s, gather(s, table, 1, list), rows));
    CHECK(identical(s, gather(s, lw_matrix_transpose(s, by_columns), 1, list), rows));
    CHECK(identical(s, scatter(s, SCATTER_SET, table, 1, shape, list, updates), set));
    CHECK(identical(s, scatter(s, SCATTER_ADD, table, 1, shape, list, updates), summed));
    CHECK(identical(
        s, scatter(s, SCATTER_ADD, by_columns, 0, shape, list, lw_matrix_transpose(s, updates)),
        lw_matrix_transpose(s, summed)));
}

static void move_rows_of_each_width(lw_scope *s) {
    static const lw_dim widths[] = {1, 3, 16, 17, 300};
    for (int i = 0; i < COUNT_OF(widths); i++) move_rows(s, widths[i]);
}

static void gather_and_scatter_are_safe_on_any_index(lw_scope *s) {
    on_each_instruction_set(s, move_rows_of_each_width);
}

static bool precedes(double a, double b) { return isnan(b) ? !isnan(a) : a < b; }

static void order_list(lw_scope *s, lw_dim length) {
    lw_array *x = lw_copy(s, random_array(s, LW_FLOAT64, 1, &length));
    if (!CHECK(scope_ok(s))) return;
    double *numbers = reals(x);
    for (int64_t i = 0; i < length; i += random_between(1, 4))
        numbers[i] = i % 97 == 96 ? NAN : 0.5 + (double)random_between(0, 300) * 0x1p-53;
    lw_array *order = lw_argsort(s, x, 0, false), *sorted = lw_sort(s, x, 0, false);
    lw_array *places = lw_searchsorted(s, sorted, sorted, false);
    lw_array *largest = lw_argmax(s, x, LW_ALL_AXES, NULL, false);
    if (!CHECK(scope_ok(s))) return;
    const int64_t *at = integers(order);
    int64_t run = 0, wrong = 0;
    for (int64_t i = 1; i < length; i++) {
        if (precedes(numbers[at[i - 1]], numbers[at[i]]))
            run = i;
        else
            wrong += precedes(numbers[at[i]], numbers[at[i - 1]]) || at[i - 1] >= at[i];
        wrong += integers(places)[i] != run;
    }
    CHECK(wrong == 0);
    CHECK(integers(largest)[0] == at[run]);
    CHECK(identical(s, sorted, lw_take(s, x, order, 0)));
    x = lw_astype(s, x, LW_FLOAT32);
    CHECK(identical(s, lw_sort(s, x, 0, true), lw_take(s, x, lw_argsort(s, x, 0, true), 0)));
}

static void order_lists_of_each_length(lw_scope *s) {
    static const lw_dim lengths[] = {1, 4, 5, 32, 33, 257, 5000, 140000};
    for (int i = 0; i < COUNT_OF(lengths); i++) order_list(s, lengths[i]);
}

static void sorting_and_searching_agree(lw_scope *s) {
    on_each_instruction_set(s, order_lists_of_each_length);
}

/* In each dtype, the last running sum is the sum, and picking by a mask leaves what it flags. */
static void every_dtype(lw_scope *s) {
    lw_array *digits = lw_reshape(s, random_integers(s, 5 * 1100, 0, 1), 2, (lw_dim[]){5, 1100});
    for (lw_dtype dtype = 0; (int)dtype < DTYPE_COUNT; dtype++) {
        lw_array *x = lw_astype(s, digits, dtype), *counts;
        for (int axis = 0; axis < 2; axis++)
            CHECK(identical(s, lw_select(s, lw_cumulative_sum(s, x, axis, true), axis, -1),
                            lw_sum(s, x, 1, &axis, false)));
        lw_index_item mask = {LW_INDEX_ARRAY, .array = lw_astype(s, x, LW_BOOL)};
        lw_array *ones = lw_index(s, x, 1, &mask);
        CHECK(identical(s, lw_unique(s, x, NULL, NULL, &counts), lw_astype(s, iota(s, 2), dtype)));
        CHECK(identical(s, ones, lw_ones(s, dtype, 1, (lw_dim[]){integers(counts)[scope_ok(s)]})));
        lw_array *zeros = lw_zeros(s, dtype, 2, x->shape);
        CHECK(identical(s, lw_index_add(s, zeros, 1, &mask, ones), x));
        CHECK(identical(s, lw_index_set(s, x, 1, &mask, lw_int(s, 0)), zeros));
    }
}

static void wrong_indices_are_errors(lw_scope *s) {
    lw_array *x = lw_zeros(s, LW_FLOAT32, 2, (lw_dim[]){2, 3});
    lw_take(s, x, iota(s, 4), 1);
    CHECK_ERROR(s, LW_ERROR_INDEX, "index 3 is out of range for axis 1, of size 3");
    lw_index_set(s, x, 1, &(lw_index_item){LW_INDEX_SLICE, 0, 2}, lw_int(s, 1));
    CHECK_ERROR(s, LW_ERROR_VALUE, "step cannot be zero");
    lw_index_add(s, x, 1, &(lw_index_item){LW_INDEX_ARRAY}, lw_int(s, 1));
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_dynamic_slice(s, x, 2, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_nonzero(s, NULL, (lw_array *[1]){0});
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_unique(s, NULL, NULL, NULL, &x);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
}

static void use_everything(lw_scope *s, void *unused) {
    (void)unused;
    lw_array *x = lw_reshape(s, iota(s, 12), 2, (lw_dim[]){3, 4}), *pair = iota(s, 2), *extra[3];
    lw_index_item items[] = {{LW_INDEX_SLICE, 0, 3, 2}, {LW_INDEX_ARRAY, .array = pair}};
    lw_index_add(s, x, 2, items, lw_index(s, x, 2, items));
    lw_unique(s, lw_repeat(s, x, iota(s, 3), 0), &extra[0], &extra[1], &extra[2]);
    lw_nonzero(s, lw_isin(s, x, pair), extra);
    lw_isin(s, lw_astype(s, x, LW_COMPLEX64), pair);
    lw_dynamic_slice(s, lw_cumulative_prod(s, x, 0, true), 2,
                     (lw_array *[]){lw_int(s, 1), lw_int(s, 0)}, (lw_dim[]){2, 2});
    lw_take_along_axis(s, x, lw_argmin(s, x, 1, (int[]){0}, true), 0);
}

static void any_allocation_may_fail(lw_scope *s) {
    (void)s;
    CHECK(refuse_each_allocation(use_everything, NULL) > 100);
}

static void a_chain_of_borrowed_arrays_is_freed_without_recursion(lw_scope *s) {
    int64_t before = live_allocations();
    size_t mark = lw_scope_mark(s);
    lw_array *x = lw_int(s, 7);
    for (int i = 0; i < 200000; i++) {
        x = lw_array_wrap(s, x->data, LW_INT64, 0, NULL, NULL, lw_release,
                          object_retain(&x->header));
        lw_scope_rewind(s, mark, &x, 1);
    }
    lw_scope_rewind(s, mark, NULL, 0);
    CHECK(live_allocations() == before);
}

const test tests[] = {TEST(gather_and_scatter_are_safe_on_any_index),
                      TEST(sorting_and_searching_agree),
                      TEST(every_dtype),
                      TEST(wrong_indices_are_errors),
                      TEST(any_allocation_may_fail),
                      TEST(a_chain_of_borrowed_arrays_is_freed_without_recursion),
                      {0}};
