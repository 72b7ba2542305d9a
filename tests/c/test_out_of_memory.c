/* Refuses each allocation in turn during a tour of the library. Each must give an error, and leak
 * nothing. */
#include "base/block.h"
#include "check.h"
#include "tangled.h"

static void spectrum(lw_scope *s, lw_array *const *in, lw_array **out, void *weights) {
    lw_array *centred = lw_subtract(s, in[0], lw_mean(s, in[0], 1, (int[]){0}, false));
    lw_array *square = lw_matmul(s, lw_matrix_transpose(s, centred), centred);
    lw_array *both = lw_stack(s, 2, (lw_array *[]){square, lw_matmul(s, square, weights)}, 0);
    out[0] = lw_eig(s, both, NULL).eigenvectors;
    out[1] = lw_select(s, lw_svd(s, lw_tril(s, in[0], 1), true, NULL).s, 0, -1);
}

static void count_release(void *counter) { ++*(int *)counter; }

/* A tour takes time in proportion to the square of its length, so there are many short ones. Each
 * is given two points in the plane, in borrowed memory. */
typedef void (*tour)(lw_scope *s, lw_array *x);

static lw_array *call_on(lw_scope *s, lw_function *f, lw_array *x) {
    lw_array *out[2];
    lw_call(s, f, lw_function_input_count(f), (lw_array *[]){x, x}, lw_function_output_count(f),
            out);
    return scope_ok(s) ? out[0] : x;
}

static lw_function *spectra(lw_scope *s, int64_t chunk_size) {
    lw_function *f = lw_function_new(s, spectrum, 1, 2, lw_eye(s, LW_FLOAT16, 3, 3, 1), NULL);
    return lw_vmap(s, f, &(lw_vmap_options){sizeof(lw_vmap_options), .chunk_size = chunk_size});
}

static lw_array *clouds(lw_scope *s, lw_array *x) {
    lw_array *many = lw_broadcast_to(s, lw_astype(s, x, LW_FLOAT32), 3, (lw_dim[]){18, 2, 2});
    return lw_reshape(s, many, 3, (lw_dim[]){6, 4, 3});
}

static void chunks(lw_scope *s, lw_array *x) {
    lw_from_dlpack(s, lw_to_dlpack(s, call_on(s, spectra(s, 4), clouds(s, x))));
}

static void large_arrays(lw_scope *s, lw_array *x) {
    lw_array *end = lw_max(s, x, LW_ALL_AXES, NULL, false);
    lw_array *line = lw_linspace(s, LW_FLOAT64, lw_int(s, 0), end, 12000, true);
    lw_array *wide = lw_reshape(s, lw_flip(s, line, LW_ALL_AXES, NULL), 2, (lw_dim[]){-1, 300});
    lw_std(s, lw_matmul(s, wide, lw_matrix_transpose(s, wide)), LW_ALL_AXES, NULL, true, 1);
    lw_sum(s, lw_reshape(s, lw_matrix_transpose(s, wide), 1, (lw_dim[]){-1}), 1, (int[]){0}, true);
}

static void compiling(lw_scope *s, lw_array *x) {
    lw_jit_options donating = {sizeof donating, .donated = (bool[]){true}};
    call_on(s, lw_jit_with(s, spectra(s, 0), &donating), clouds(s, x));
}

static void compiling_a_loop(lw_scope *s, lw_array *x) {
    lw_explain(s, lw_vmap(s, halving_loop(s), NULL), 1, &x);
}

static lw_function *losses(lw_scope *s) { return lw_vmap(s, tangled_loss(s), NULL); }

static void gradients(lw_scope *s, lw_array *x) {
    call_on(s, lw_vmap(s, lw_value_and_grad(s, tangled_loss(s), NULL), NULL), x);
}

static void jacobians(lw_scope *s, lw_array *x) { call_on(s, lw_jacfwd(s, losses(s), NULL), x); }

static void pullbacks(lw_scope *s, lw_array *x) {
    lw_array *out;
    lw_function *pullback = lw_vjp(s, losses(s), 1, &x, 1, &out);
    lw_call(s, pullback, 1, &out, 1, &out);
}

static void tangents(lw_scope *s, lw_array *x) {
    call_on(s, lw_jvp(s, lw_vmap(s, halving_loop(s), NULL)), x);
}

static void printing(lw_scope *s, lw_array *x) { lw_make_graph(s, losses(s), 1, &x); }

static lw_status take(tour way, int *releases) {
    static const double points[2][2] = {{0.5, -1}, {2, 0.25}};
    lw_scope *s = lw_scope_new();
    way(s,
        lw_array_wrap(s, points, LW_FLOAT64, 2, (lw_dim[]){2, 2}, NULL, count_release, releases));
    lw_status status = lw_scope_status(s);
    lw_scope_free(s);
    return status;
}

/* Returns how many of the refusals were errors. */
static int64_t refuse_each_in_turn(tour way) {
    CHECK(take(way, &(int){0}) == LW_OK); /* which loads whatever the process then keeps */
    block_cache_clear();
    int64_t before = live_allocations(), errors = 0;
    bool refused = true;
    for (int64_t turn = 0; refused; turn++) {
        int releases = 0;
        refuse_allocation(turn);
        lw_status status = take(way, &releases);
        refused = allocation_was_refused();
        refuse_allocation(-1);
        /* A refused block is asked for again once the cache has been emptied. */
        CHECK(status == LW_OK || (refused && status == LW_ERROR_MEMORY));
        errors += status != LW_OK;
        block_cache_clear();
        CHECK(releases == 1 && live_allocations() == before);
    }
    return errors;
}

static void among_arrays(lw_scope *s) {
    (void)s;
    CHECK(refuse_each_in_turn(chunks) + refuse_each_in_turn(large_arrays) > 100);
}

static void among_derivatives(lw_scope *s) {
    (void)s;
    const tour tours[] = {gradients, jacobians, pullbacks, tangents, printing};
    for (int i = 0; i < COUNT_OF(tours); i++) CHECK(refuse_each_in_turn(tours[i]) > 100);
}

static void in_the_compiler(lw_scope *s) {
    (void)s;
    CHECK(refuse_each_in_turn(compiling) > 100 && refuse_each_in_turn(compiling_a_loop) > 100);
}

const test tests[] = {TEST(among_arrays), TEST(among_derivatives), TEST(in_the_compiler), {0}};
