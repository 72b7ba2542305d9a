/* Hogwild tables. Whatever the shape of a row, they are stored as matrices. */
#include "base/memory.h"
#include "dist/atomic_rows.h"
#include "dist/collective.h"
#include "dist/window.h"
#include "graph/trace.h"
#include "ops/gather.h"

struct lw_shared_table {
    object header;
    lw_dtype dtype;
    int rank;
    lw_dim shape[LW_MAX_RANK], width;
    /* One of these holds the rows. */
    lw_array *matrix;
    window *spread;
};

static void destroy(object *self) {
    lw_shared_table *table = (lw_shared_table *)self;
    lw_release(table->matrix);
    lw_release(table->spread);
    memory_free(table);
}

/* A graph would keep the rows that it saw when it was traced. NULL arrays are passed over. */
static bool is_untraced(lw_scope *s, const lw_array *a, const lw_array *b) {
    if (scope_ok(s) && ((a && a->value) || (b && b->value) || trace_for(s, "SharedTable", 0, NULL)))
        scope_fail(s, LW_ERROR_TYPE,
                   "SharedTable: it cannot be used inside jit or another transform; read the rows "
                   "first, pass them in, and add the results afterwards");
    return scope_ok(s);
}

lw_shared_table *lw_shared_table_new(lw_scope *s, lw_array *values) {
    if (!is_untraced(s, values, NULL) || !array_check_concrete(s, "SharedTable", values))
        return NULL;
    if (values->dtype != LW_FLOAT32 && values->dtype != LW_FLOAT64)
        scope_fail(s, LW_ERROR_TYPE, "SharedTable: the values must be float32 or float64, not %s",
                   lw_dtype_name(values->dtype));
    if (values->rank == 0)
        scope_fail(s, LW_ERROR_VALUE, "SharedTable: the values are a scalar, which has no rows");
    lw_shared_table *table = memory_allocate(s, sizeof *table);
    if (!table) return NULL;
    *table = (lw_shared_table){.dtype = values->dtype,
                               .rank = values->rank,
                               .width = shape_size(s, values->rank - 1, values->shape + 1)};
    shape_copy(table->shape, values->rank, values->shape);
    object_init(&table->header, destroy);
    if (!scope_adopt(s, &table->header)) return NULL;

    lw_array *matrix = lw_reshape(s, values, 2, (lw_dim[]){values->shape[0], table->width});
    if (place_in_job(s, "SharedTable").size > 1) {
        lw_retain(table->spread = window_open(s, matrix));
    } else {
        lw_retain(table->matrix = host_array(s, matrix->dtype, 2, matrix->shape));
        copy_to_host(s, matrix, table->matrix);
    }
    return scope_ok(s) ? table : NULL;
}

static bool table_check(lw_scope *s, const lw_shared_table *table) {
    if (!table) scope_fail(s, LW_ERROR_VALUE, "SharedTable: the table is NULL");
    return table && scope_ok(s);
}

/* The indices as adjacent int64, counted from the front. They are copied before they are checked,
 * since other threads may be writing to borrowed memory. */
static lw_array *row_numbers(lw_scope *s, const lw_shared_table *table, lw_array *indices) {
    if (array_size(indices) == 0) indices = lw_astype(s, indices, LW_INT64); /* as [] is */
    indices = lw_copy(s, on_host(s, indices));
    lw_array *rows = checked_indices(s, "SharedTable", indices, 0, table->shape[0], 1);
    rows = flattened(s, rows);
    return lw_where(s, lw_less(s, rows, lw_int(s, 0)), lw_add(s, rows, lw_int(s, table->shape[0])),
                    rows);
}

/* Writes the shape of table[indices], and returns its rank. */
static int selection_shape(const lw_shared_table *table, const lw_array *indices, lw_dim *shape) {
    shape_copy(shape, indices->rank, indices->shape);
    shape_copy(shape + indices->rank, table->rank - 1, table->shape + 1);
    return indices->rank + table->rank - 1;
}

static lw_array *matrix_for(lw_scope *s, const lw_shared_table *table, const lw_array *rows) {
    if (!scope_ok(s)) return poison;
    return host_array(s, table->dtype, 2, (lw_dim[]){rows->shape[0], table->width});
}

/* A row travels once, however often it is named. */
static lw_array *read_rows(lw_scope *s, const lw_shared_table *table, lw_array *rows) {
    lw_array *places = NULL;
    if (table->spread) rows = lw_copy(s, lw_unique(s, rows, NULL, &places, NULL));
    lw_array *matrix = matrix_for(s, table, rows);
    if (!table->spread) {
        atomic_rows_access(s, table->matrix, false, (const int64_t *)rows->data, matrix);
        return matrix;
    }
    window_access(s, table->spread, false, (const int64_t *)rows->data, matrix);
    return lw_take(s, matrix, places, 0);
}

lw_array *lw_shared_table_read(lw_scope *s, lw_shared_table *table, lw_array *indices) {
    if (!table_check(s, table) || !is_untraced(s, indices, NULL)) return poison;
    if (!indices) indices = iota(s, table->shape[0]);
    if (!array_check_concrete(s, "SharedTable", indices)) return poison;
    lw_dim shape[2 * LW_MAX_RANK];
    int rank = selection_shape(table, indices, shape);
    return lw_reshape(s, read_rows(s, table, row_numbers(s, table, indices)), rank, shape);
}

/* One accumulation must not name a row twice, so a row's additions are summed here first. */
static void add_across_ranks(lw_scope *s, const lw_shared_table *table, lw_array *rows,
                             lw_array *matrix) {
    lw_array *places = NULL;
    rows = lw_copy(s, lw_unique(s, rows, NULL, &places, NULL));
    if (!scope_ok(s)) return;
    lw_array *zeros = uniform(s, 0, table->dtype, 2, (lw_dim[]){rows->shape[0], table->width});
    lw_index_item at = {.kind = LW_INDEX_ARRAY, .array = places};
    lw_array *sums = lw_copy(s, lw_index_add(s, zeros, 1, &at, matrix));
    window_access(s, table->spread, true, (const int64_t *)rows->data, sums);
}

void lw_shared_table_add(lw_scope *s, lw_shared_table *table, lw_array *indices, lw_array *values) {
    if (!table_check(s, table) || !is_untraced(s, indices, values) ||
        !array_check_concrete(s, "SharedTable", indices) ||
        !array_check_concrete(s, "SharedTable", values) ||
        !dtype_check(s, "SharedTable.add", values->dtype, KINDS_REAL))
        return;
    lw_dim shape[2 * LW_MAX_RANK];
    int rank = selection_shape(table, indices, shape);
    lw_array *rows = row_numbers(s, table, indices), *matrix = matrix_for(s, table, rows);
    copy_to_host(s, lw_broadcast_to(s, values, rank, shape), lw_reshape(s, matrix, rank, shape));
    if (table->spread)
        add_across_ranks(s, table, rows, matrix);
    else
        atomic_rows_access(s, table->matrix, true, (const int64_t *)rows->data, matrix);
}
