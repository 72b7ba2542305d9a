/* What threads share without knowing it: the table of symbolic sizes, compiled functions, the block
 * cache, the pool and its size. These are for ThreadSanitizer above all. */
#include "base/block.h"
#include "check.h"
#include "tangled.h"

enum { THREADS = 4 };

static void expect(lw_scope *s, bool condition, const char *what) {
    if (!condition) lw_scope_fail(s, LW_ERROR_VALUE, what);
}

static void on_every_thread(lw_scope *s, void (*run)(lw_scope *, void *), void *shared) {
    lw_task_group *group = lw_task_group_new(s);
    for (int i = 0; i < THREADS; i++) lw_task_spawn(s, group, run, shared);
    lw_task_group_wait(s, group);
}

/* There are enough for the table to grow by a page, and its index several times. */
enum { EXPRESSIONS = 1500 };

static void make_sizes(lw_scope *s, void *shared) {
    atomic_llong *agreed = shared;
    for (int i = 0; i < EXPRESSIONS; i++) {
        lw_dim a = lw_dim_new(s, "a", 1, 10 + i), b = lw_dim_new(s, "b", 0, 7);
        lw_dim size = lw_dim_floor_divide(s, lw_dim_multiply(s, a, lw_dim_add(s, b, i)), 2);
        long long first = 0;
        expect(s, atomic_compare_exchange_strong(&agreed[i], &first, size) || first == size,
               "one expression has two numbers");
        expect(s, lw_dim_upper_bound(size) == (10 + i) * (7 + i) / 2, "a bound is wrong");
    }
}

static void symbolic_sizes_are_the_same_for_all(lw_scope *s) {
    static atomic_llong agreed[EXPRESSIONS];
    on_every_thread(s, make_sizes, agreed);
}

/* The first half, whose length is read from an array, of 2x + 1. */
static void odd_half(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)unused;
    lw_array *odd = lw_add(s, lw_add(s, in[0], in[0]), lw_int(s, 1));
    lw_array *half = lw_slice(s, odd, 0, 0, lw_dim_from(s, in[1], 0, LW_UNBOUNDED), 1);
    out[0] = lw_sum(s, half, LW_ALL_AXES, NULL, false);
}

static void sum_odd_numbers(lw_scope *s, void *symbolic) {
    lw_function *own = lw_jit(s, symbolic); /* which traces the shared one again for each size */
    size_t mark = lw_scope_mark(s);
    for (int64_t n = 0; n < 60; n++) {
        int64_t total = -1;
        lw_array *in[] = {lw_arange(s, LW_INT64, lw_int(s, 0), lw_int(s, 2 * n), lw_int(s, 1)),
                          lw_astype(s, lw_int(s, n), LW_INT64)},
                 *out;
        lw_call(s, n % 2 ? own : symbolic, 2, in, 1, &out);
        lw_array_copy_to(s, out, &total, sizeof total);
        expect(s, total == n * n, "a sum of odd numbers is wrong");
        lw_scope_rewind(s, mark, NULL, 0);
    }
}

static void one_symbolic_function_serves_all(lw_scope *s) {
    lw_array *specs[] = {lw_placeholder(s, LW_INT64, 1, (lw_dim[]){lw_dim_new(s, "n", 0, 999)}),
                         lw_placeholder(s, LW_INT64, 0, NULL)};
    on_every_thread(s, sum_odd_numbers,
                    lw_jit_with(s, lw_function_new(s, odd_half, 2, 1, NULL, NULL),
                                &(lw_jit_options){sizeof(lw_jit_options), specs}));
}

typedef struct {
    lw_function *loss;
    lw_array *x, *gradient;
} problem;

static lw_array *gradient_of(lw_scope *s, const problem *p, bool compiled) {
    lw_function *f = lw_vmap(s, lw_value_and_grad(s, p->loss, NULL), NULL);
    lw_array *out[2];
    lw_call(s, compiled ? lw_jit(s, f) : f, 1, &p->x, 2, out);
    return out[1];
}

static void differentiate(lw_scope *s, void *shared) {
    const problem *p = shared;
    for (int i = 0; i < 4; i++)
        expect(s, identical(s, gradient_of(s, p, i % 2), p->gradient), "a gradient is wrong");
}

/* They all read the same graphs: the bodies of its loops and branches. */
static void one_function_is_transformed_by_all_under_a_profile(lw_scope *s) {
    problem p = {tangled_loss(s), random_array(s, LW_FLOAT64, 2, (lw_dim[]){5, 3})};
    p.gradient = gradient_of(s, &p, false);
    p.loss = lw_jit(s, p.loss);
    lw_profile_begin(s);
    on_every_thread(s, differentiate, &p);
    lw_profile_end(s, NULL);
}

/* Large enough for the cache and for the pool. */
static lw_array *filled(lw_scope *s, int64_t value) {
    lw_dim length = 40000 + 3000 * (value % 5);
    return lw_full(s, LW_INT32, 1, &length, lw_int(s, value));
}

static bool is_uniform(lw_scope *s, lw_array *x) {
    return identical(s, lw_min(s, x, LW_ALL_AXES, NULL, false),
                     lw_max(s, x, LW_ALL_AXES, NULL, false));
}

/* What one thread allocates, another frees. */
static void trade_blocks(lw_scope *s, void *q) {
    static atomic_int next;
    size_t mark = lw_scope_mark(s);
    for (int i = 0; i < 40 && scope_ok(s); i++) {
        int value = next++;
        lw_array *x = filled(s, value);
        lw_queue_put(s, q, 1, &x, LW_FOREVER);
        lw_scope_rewind(s, mark, NULL, 0);
        lw_set_num_threads(s, 1 + value % 6);
        if (value % 32 == 0) block_cache_clear();
        lw_queue_get(s, q, 1, &x, LW_FOREVER);
        expect(s, is_uniform(s, lw_add(s, x, x)), "two arrays have shared a block");
    }
}

static void blocks_change_hands_while_the_pool_changes_size(lw_scope *s) {
    lw_queue *q = lw_queue_new(s, 1 + THREADS);
    lw_queue_put(s, q, 1, (lw_array *[]){filled(s, 0)}, 0);
    on_every_thread(s, trade_blocks, q);
}

const test tests[] = {TEST(symbolic_sizes_are_the_same_for_all),
                      TEST(one_symbolic_function_serves_all),
                      TEST(one_function_is_transformed_by_all_under_a_profile),
                      TEST(blocks_change_hands_while_the_pool_changes_size),
                      {0}};
