/* Composites that do arithmetic on sizes, with symbols for those sizes and with memory refused. */
#include <stdio.h>

#include "check.h"
#include "graph/evaluate.h"
#include "graph/trace.h"

/* Each takes a matrix. */
typedef lw_array *composite(lw_scope *s, lw_array *x);

static lw_array *rolled(lw_scope *s, lw_array *x) {
    return lw_roll(s, x, 2, (int[]){0, 1}, (int64_t[]){7, -2});
}
static lw_array *rolled_flat(lw_scope *s, lw_array *x) {
    return lw_roll(s, x, LW_ALL_AXES, NULL, (int64_t[]){-3});
}
static lw_array *tiled(lw_scope *s, lw_array *x) { return lw_tile(s, x, 3, (lw_dim[]){2, 1, 3}); }
static lw_array *differences(lw_scope *s, lw_array *x) {
    return lw_diff(s, x, 0, 3, lw_int(s, 1), NULL);
}
static lw_array *gram(lw_scope *s, lw_array *x) {
    return lw_tensordot(s, x, x, 1, (int[]){0}, (int[]){0});
}
static lw_array *squares(lw_scope *s, lw_array *x) { return lw_vecdot(s, x, x, -2); }
static lw_array *clipped(lw_scope *s, lw_array *x) {
    return lw_clip(s, lw_astype(s, x, LW_UINT8), lw_float(s, 0.5), x);
}
static lw_array *grid(lw_scope *s, lw_array *x) {
    lw_array *counts[2], *grids[2];
    for (int axis = 0; axis < 2; axis++) counts[axis] = lw_count_nonzero(s, x, 1, &axis, false);
    lw_meshgrid(s, 2, counts, true, grids);
    return lw_stack(s, 2, grids, 0);
}

static composite *const composites[] = {rolled, rolled_flat, tiled,   differences,
                                        gram,   squares,     clipped, grid};

static lw_array *sample(lw_scope *s, lw_dim rows, lw_dim columns) {
    lw_array *x = random_array(s, LW_FLOAT64, 2, (lw_dim[]){rows, columns});
    return lw_astype(s, lw_multiply(s, x, lw_int(s, 500)), LW_INT32);
}

static void one_trace_serves_every_size(lw_scope *s) {
    lw_dim shape[] = {dim_symbol(s, "m", (dim_range){0, INT64_MAX}),
                      dim_symbol(s, "n", (dim_range){0, INT64_MAX})};
    for (int i = 0; i < COUNT_OF(composites); i++) {
        lw_array *input = array_new(s, LW_INT32, 2, shape);
        graph *g = trace_begin(s, "the test", TRACE_EVERYTHING, 1, &input);
        trace_end(s, g, 1, (lw_array *[]){composites[i](s, input)});
        for (int size = 0; size < 25 && scope_ok(s); size++) {
            lw_array *x = sample(s, size / 5, size % 5);
            if (!CHECK(identical(s, first_of(graph_run(s, LIST_OF(x), g)), composites[i](s, x))))
                printf("    for composite %d and shape %s\n", i, array_shape_phrase(x).chars);
        }
    }
}

static void apply_all(lw_scope *s, void *x) {
    for (int i = 0; i < COUNT_OF(composites); i++) composites[i](s, x);
}

static void refused_memory_is_an_error_and_leaks_nothing(lw_scope *s) {
    CHECK(refuse_each_allocation(apply_all, sample(s, 4, 3)) > COUNT_OF(composites));
}

const test tests[] = {
    TEST(one_trace_serves_every_size), TEST(refused_memory_is_an_error_and_leaks_nothing), {0}};
