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

static void arrays(lw_scope *s, int *releases) {
    static const float points[6][4][3] = {{{1, 2}, {3, 4, 5}}, {{6}}};
    lw_array *x =
        lw_array_wrap(s, points, LW_FLOAT32, 3, (lw_dim[]){6, 4, 3}, NULL, count_release, releases);
    lw_function *f = lw_function_new(s, spectrum, 1, 2, lw_eye(s, LW_FLOAT16, 3, 3, 1), NULL);
    lw_array *out[2];
    lw_call(s, lw_vmap(s, f, &(lw_vmap_options){sizeof(lw_vmap_options), .chunk_size = 4}), 1, &x,
            2, out);
    lw_from_dlpack(s, lw_to_dlpack(s, out[1]));

    lw_array *line = lw_linspace(s, LW_FLOAT64, lw_int(s, 0), lw_float(s, 1), 12000, true);
    lw_array *wide = lw_reshape(s, lw_flip(s, line, LW_ALL_AXES, NULL), 2, (lw_dim[]){-1, 300});
    lw_std(s, lw_matmul(s, wide, lw_matrix_transpose(s, wide)), LW_ALL_AXES, NULL, true, 1);
    lw_sum(s, lw_reshape(s, lw_matrix_transpose(s, wide), 1, (lw_dim[]){-1}), 1, (int[]){0}, true);
}

static void derivatives(lw_scope *s, int *releases) {
    static const double points[2][2] = {{0.5, -1}, {2, 0.25}};
    lw_array *x = lw_array_wrap(s, points, LW_FLOAT64, 2, (lw_dim[]){2, 2}, NULL, count_release,
                                releases),
             *out[2];
    lw_function *loss = tangled_loss(s);
    lw_call(s, lw_vmap(s, lw_value_and_grad(s, loss, NULL), NULL), 1, &x, 2, out);
    lw_call(s, lw_jacfwd(s, lw_vmap(s, loss, NULL), NULL), 1, &x, 1, out);
    lw_call(s, lw_vjp(s, lw_vmap(s, loss, NULL), 1, &x, 1, out), 1, out, 1, out);
    lw_call(s, lw_jvp(s, lw_vmap(s, halving_loop(s), NULL)), 2, (lw_array *[]){x, x}, 2, out);
    lw_make_graph(s, lw_vmap(s, loss, NULL), 1, &x);
}

static lw_status take(void (*tour)(lw_scope *s, int *releases), int *releases) {
    lw_scope *s = lw_scope_new();
    tour(s, releases);
    lw_status status = lw_scope_status(s);
    lw_scope_free(s);
    return status;
}

static void refuse_each_in_turn(void (*tour)(lw_scope *s, int *releases)) {
    int64_t before = live_allocations(), errors = 0;
    bool refused = true;
    for (int64_t turn = 0; refused; turn++) {
        int releases = 0;
        refuse_allocation(turn);
        lw_status status = take(tour, &releases);
        refused = allocation_was_refused();
        refuse_allocation(-1);
        /* A refused block is asked for again once the cache has been emptied. */
        CHECK(status == LW_OK || (refused && status == LW_ERROR_MEMORY));
        errors += status != LW_OK;
        block_cache_clear();
        CHECK(releases == 1 && live_allocations() == before);
    }
    CHECK(errors > 100);
}

static void among_arrays(lw_scope *s) {
    (void)s;
    refuse_each_in_turn(arrays);
}

static void among_derivatives(lw_scope *s) {
    (void)s;
    refuse_each_in_turn(derivatives);
}

const test tests[] = {TEST(among_arrays), TEST(among_derivatives), {0}};
