/* Running a program into its caller's memory. */
#include "check.h"
#include "compile/destinations.h"

/* A region's results, one of them twice and also as a view, a whole-array step, and the input. */
static array_list every_kind_of_result(lw_scope *s, array_list inputs, void *unused) {
    (void)unused;
    lw_array *a = first_of(inputs), *values = lw_svd(s, a, true, NULL).s;
    return list_copy(s, LIST_OF(values, lw_add(s, a, a), values, lw_matrix_transpose(s, values),
                                lw_sum(s, a, LW_ALL_AXES, NULL, false), a));
}

static array_list doubled(lw_scope *s, array_list inputs, void *unused) {
    (void)unused;
    return list_copy(s, LIST_OF(lw_add(s, first_of(inputs), first_of(inputs))));
}

static const program *program_of(lw_scope *s, routine f, lw_array *x) {
    return program_new(s, f, LIST_OF(x), (donation){0});
}

static array_list memory_like(lw_scope *s, array_list models) {
    array_list fresh = list_shells(s, models);
    for (int i = 0; i < fresh.count; i++) array_allocate(s, fresh.items[i]);
    return fresh;
}

static void results_are_those_of_an_ordinary_run(lw_scope *s) {
    for (lw_dim count = 0; count <= 300; count += 100) {
        lw_array *a = random_array(s, LW_FLOAT32, 3, (lw_dim[]){count, 3, 3});
        const program *p = program_of(s, (routine){every_kind_of_result, NULL}, a);
        array_list expected = program_run(s, p, LIST_OF(a)), places = memory_like(s, expected);
        program_run_into(s, p, LIST_OF(a), places);
        CHECK(places.count == 6);
        for (int i = 0; i < places.count; i++)
            CHECK(identical(s, places.items[i], expected.items[i]));
    }
}

static void destinations_must_fit(lw_scope *s) {
    lw_array *x = random_array(s, LW_FLOAT64, 2, (lw_dim[]){2, 2});
    const program *p = program_of(s, (routine){doubled, NULL}, x);
    program_run_into(s, p, LIST_OF(x), empty_list);
    CHECK_ERROR(s, LW_ERROR_VALUE, "0 destinations");
    program_run_into(s, p, LIST_OF(x), LIST_OF(lw_astype(s, x, LW_FLOAT32)));
    CHECK_ERROR(s, LW_ERROR_VALUE, "its destination is float32(2, 2)");
    program_run_into(s, p, LIST_OF(x), LIST_OF(lw_matrix_transpose(s, lw_copy(s, x))));
    CHECK_ERROR(s, LW_ERROR_VALUE, "not row-major");
}

static void each_allocation_may_fail(lw_scope *s) {
    lw_array *a = random_array(s, LW_FLOAT32, 3, (lw_dim[]){40, 3, 3});
    const program *p = program_of(s, (routine){every_kind_of_result, NULL}, a);
    array_list places = memory_like(s, program_run(s, p, LIST_OF(a)));
    bool was_refused = true;
    for (int64_t after = 0; was_refused; after++) {
        lw_scope *attempt = lw_scope_new();
        refuse_allocation(after);
        program_run_into(attempt, p, LIST_OF(a), places);
        was_refused = allocation_was_refused();
        refuse_allocation(-1);
        CHECK(lw_scope_status(attempt) == (was_refused ? LW_ERROR_MEMORY : LW_OK));
        lw_scope_free(attempt);
    }
}

const test tests[] = {TEST(results_are_those_of_an_ordinary_run),
                      TEST(destinations_must_fit),
                      TEST(each_allocation_may_fail),
                      {0}};
