/* The compiler through the C interface. The Python tests go deeper; these also run under the
 * sanitizers, and under emulation. */
#include <pthread.h>
#include <string.h>

#include "check.h"
#include "tangled.h"

typedef struct {
    atomic_int traces;
} counter;

/* Views, reductions, a join, a product and a decomposition, of one cloud of points. */
static void describe_cloud(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    ((counter *)user)->traces++;
    lw_array *centred = lw_subtract(s, in[0], lw_mean(s, in[0], 1, (int[]){0}, false));
    lw_array *spread = lw_matmul(s, lw_matrix_transpose(s, centred), centred);
    lw_eig_result axes = lw_eigh(s, spread, NULL);
    lw_array *parts[] = {lw_select(s, axes.eigenvectors, 1, 0),
                         lw_sqrt(s, lw_abs(s, axes.eigenvalues))};
    out[0] = lw_stack(s, 2, parts, 1);
    out[1] = lw_max(s, lw_flip(s, lw_exp(s, centred), 1, (int[]){1}), 1, (int[]){0}, true);
}

static lw_function *describe_clouds(lw_scope *s, counter *count) {
    return lw_vmap(s, lw_function_new(s, describe_cloud, 1, 2, count, NULL), NULL);
}

static bool agree_on(lw_scope *s, lw_function *f, lw_function *g, lw_array *x) {
    lw_array *first[2], *second[2];
    lw_call(s, f, 1, &x, 2, first);
    lw_call(s, g, 1, &x, 2, second);
    return scope_ok(s) && identical(s, first[0], second[0]) && identical(s, first[1], second[1]);
}

static lw_array *clouds(lw_scope *s, lw_dim count, lw_dim points) {
    return random_array(s, LW_FLOAT32, 3, (lw_dim[]){count, points, 3});
}

static void it_gives_the_same_bits_and_traces_once_for_a_shape(lw_scope *s) {
    static const lw_dim shapes[][2] = {{0, 4}, {1, 4}, {5, 1}, {70, 7}, {300, 16}, {20, 500}};
    counter eager = {0}, traced = {0};
    lw_function *plain = describe_clouds(s, &eager);
    lw_function *compiled = lw_jit(s, describe_clouds(s, &traced));
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++)
        CHECK(agree_on(s, plain, compiled, clouds(s, shapes[i / 2][0], shapes[i / 2][1])));
    CHECK(traced.traces == COUNT_OF(shapes));
}

static void specs_serve_every_size_within_their_bounds(lw_scope *s) {
    counter eager = {0}, traced = {0};
    lw_dim size = lw_dim_new(s, "size", 0, 100);
    lw_array *spec = lw_placeholder(s, LW_FLOAT32, 3, (lw_dim[]){size, 8, 3});
    lw_function *compiled = lw_jit_with(s, describe_clouds(s, &traced),
                                        &(lw_jit_options){sizeof(lw_jit_options), &spec});
    for (lw_dim count = 0; count <= 100; count += count < 2 ? 1 : 49)
        CHECK(agree_on(s, describe_clouds(s, &eager), compiled, clouds(s, count, 8)));
    CHECK(traced.traces == 1);

    CHECK(lw_peak_bytes(s, compiled, 1, &spec) == 100 * (6 + 3 + 1) * 4);
    CHECK(strstr(lw_explain(s, compiled, 1, &spec), "regions: 1,"));
    lw_array *too_many = clouds(s, 101, 8), *out[2];
    lw_call(s, compiled, 1, &too_many, 2, out);
    CHECK_ERROR(s, LW_ERROR_VALUE, "101");
}

static void control_flow_and_derivatives_compile(lw_scope *s) {
    lw_function *f = lw_vmap(s, lw_value_and_grad(s, tangled_loss(s), NULL), NULL);
    CHECK(agree_on(s, f, lw_jit(s, f), random_array(s, LW_FLOAT64, 2, (lw_dim[]){5, 3})));
}

typedef struct {
    lw_function *plain, *compiled;
    lw_array *all;
    bool agreed;
} caller;

static void *call_with_many_shapes(void *context) {
    caller *c = context;
    lw_scope *s = lw_scope_new();
    c->agreed = true;
    for (lw_dim count = 1; count <= c->all->shape[0]; count++)
        c->agreed &= agree_on(s, c->plain, c->compiled, lw_slice(s, c->all, 0, 0, count, 1));
    lw_scope_free(s);
    return NULL;
}

/* There are more shapes than the cache keeps, so programs are dropped while others run them. */
static void threads_share_a_cache(lw_scope *s) {
    counter count = {0};
    lw_function *plain = describe_clouds(s, &count);
    caller callers[3] = {{plain, lw_jit(s, plain), clouds(s, 80, 4)}};
    pthread_t threads[COUNT_OF(callers)];
    for (int i = 1; i < COUNT_OF(callers); i++) callers[i] = callers[0];
    for (int i = 0; i < COUNT_OF(callers); i++)
        pthread_create(&threads[i], NULL, call_with_many_shapes, &callers[i]);
    for (int i = 0; i < COUNT_OF(callers); i++)
        CHECK(pthread_join(threads[i], NULL) == 0 && callers[i].agreed);
}

const test tests[] = {TEST(it_gives_the_same_bits_and_traces_once_for_a_shape),
                      TEST(specs_serve_every_size_within_their_bounds),
                      TEST(control_flow_and_derivatives_compile),
                      TEST(threads_share_a_cache),
                      {0}};
