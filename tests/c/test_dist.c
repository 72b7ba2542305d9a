/* Collectives and tables, against a transport that plays two other ranks. It moves a few elements
 * at a time, and only when asked twice. Real ranks are in tests/python/test_dist_ranks.py. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "check.h"

enum { RANKS = 3, PIECE = 7 };

typedef struct {
    void *data; /* NULL for a free slot */
    lw_dtype dtype;
    int count, questions;
} pending_sum;

static struct {
    pending_sum slots[LW_DIST_SLOTS];
    int most_under_way, sums_of_floats, open_windows, releases;
    bool fails_to_sum;
    char last_words[800];
} others;

static void start_sum(lw_scope *s, void *context, int slot, void *data, int count, lw_dtype dtype) {
    (void)context;
    CHECK(count > 0 && count <= PIECE && !others.slots[slot].data);
    if (others.fails_to_sum && dtype != LW_UINT64) lw_scope_fail(s, LW_ERROR_DEVICE, "line down");
    others.slots[slot] = (pending_sum){data, dtype, count};
    others.sums_of_floats += dtype != LW_UINT64;
    int under_way = 0;
    for (int i = 0; i < LW_DIST_SLOTS; i++) under_way += others.slots[i].data != NULL;
    others.most_under_way = (int)larger(others.most_under_way, under_way);
}

/* The others add 100 to each float, and nothing to integers, except that they agree on every call.
 * Only a hash is as large as 2^32. */
static bool is_done(lw_scope *s, void *context, int slot) {
    (void)s, (void)context;
    pending_sum *sum = &others.slots[slot];
    if (sum->data && sum->questions++ == 0) return false;
    for (int i = 0; sum->data && i < sum->count; i++) {
        if (sum->dtype == LW_FLOAT32) ((float *)sum->data)[i] += 100;
        if (sum->dtype == LW_FLOAT64) ((double *)sum->data)[i] += 100;
        if (sum->dtype == LW_UINT64 && ((uint64_t *)sum->data)[i] >> 32)
            ((uint64_t *)sum->data)[i] *= RANKS;
    }
    sum->data = NULL;
    return true;
}

/* What another rank sends is bytes that hold its number. */
static void start_broadcast(lw_scope *s, void *context, int slot, void *data, int count, int root) {
    (void)s, (void)context, (void)slot;
    if (CHECK(count <= PIECE) && root > 0) memset(data, root, (size_t)count);
}

static void start_gather(lw_scope *s, void *context, int slot, void *data, const int *counts,
                         const int *offsets) {
    (void)s, (void)context, (void)slot;
    for (int r = 1; r < RANKS; r++)
        if (CHECK(counts[r] >= 0 && offsets[r] + counts[r] <= PIECE))
            memset((char *)data + offsets[r], r, (size_t)counts[r]);
}

/* The others' rows start as zeros. */
typedef struct {
    float rows[RANKS][8][2];
} all_rows;

static all_rows windows[4];

static void *open_window(lw_scope *s, void *context, const void *initial, int64_t bytes) {
    (void)s, (void)context;
    all_rows *window = &windows[others.open_windows++];
    *window = (all_rows){0};
    return memcpy(window, initial, (size_t)bytes);
}

static void close_window(lw_scope *s, void *context, void *window) {
    (void)s, (void)context, (void)window;
    others.open_windows--;
}

static void access_rows(lw_scope *s, void *window, int rank, bool adds, const int *rows, int count,
                        int width, lw_dtype dtype, void *data) {
    (void)s;
    CHECK(width == 2 && dtype == LW_FLOAT32 && count * width <= PIECE);
    for (int i = 0; i < count * width; i++) {
        float *shared = &((all_rows *)window)->rows[rank][rows[i / 2]][i % 2];
        CHECK(i < 2 || rows[i / 2] > rows[i / 2 - 1]);
        if (adds)
            *shared += ((float *)data)[i];
        else
            ((float *)data)[i] = *shared;
    }
}

static void end_job(void *context, const char *message) {
    (void)context;
    snprintf(others.last_words, sizeof others.last_words, "%s", message);
}

static void release(void *context) {
    (void)context;
    others.releases++;
}

static const lw_transport transport = {
    sizeof transport, NULL,    0,           RANKS,        PIECE,       start_sum, start_broadcast,
    start_gather,     is_done, open_window, close_window, access_rows, end_job,   release};

static void join(lw_scope *s) {
    memset(&others, 0, sizeof others);
    lw_dist_init(s, &transport);
}

static lw_array *counting(lw_scope *s, lw_dtype dtype, int64_t count) {
    return lw_arange(s, dtype, lw_int(s, 0), lw_int(s, count), lw_int(s, 1));
}

static lw_array *mapped_by(lw_scope *s, lw_callback f, lw_array *x) {
    lw_array *y;
    lw_call(s, lw_dist_vmap(s, lw_function_new(s, f, 1, 1, NULL, NULL), NULL), 1, &x, 1, &y);
    return y;
}

static void doubled(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_add(s, in[0], in[0]);
}

static void long_arrays_go_in_pieces_that_overlap(lw_scope *s) {
    join(s);
    lw_array *x = random_array(s, LW_COMPLEX64, 2, (lw_dim[]){5, 9});
    CHECK(
        identical(s, lw_dist_all_reduce(s, x, LW_DIST_SUM), lw_add(s, x, lw_complex(s, 100, 100))));
    CHECK(others.most_under_way == LW_DIST_SLOTS);

    lw_array *bytes = counting(s, LW_UINT8, 29);
    CHECK(identical(s, lw_dist_broadcast(s, bytes, 0), bytes));
    CHECK(identical(s, lw_dist_broadcast(s, bytes, 2),
                    lw_full(s, LW_UINT8, 1, (lw_dim[]){29}, lw_int(s, 2))));
    const uint8_t *gathered = lw_array_data(mapped_by(s, doubled, bytes));
    for (int i = 0; i < 29 && scope_ok(s); i++)
        CHECK(gathered[i] == (i < 9 ? 2 * i : i < 19 ? 1 : 2));
    lw_dist_finish(s);
    CHECK(others.releases == 1 && !*others.last_words && lw_dist_size(s) == 1);
}

static void small_gradients_share_a_message(lw_scope *s) {
    join(s);
    lw_array *gradients[] = {lw_full(s, LW_FLOAT16, 0, NULL, lw_int(s, 3)), lw_float(s, 6),
                             lw_full(s, LW_FLOAT32, 0, NULL, lw_int(s, 9))};
    lw_dist_average_gradients(s, 3, gradients, NULL, gradients);
    for (int i = 0; i < 3; i++)
        CHECK(largest_magnitude(s, lw_subtract(s, gradients[i], lw_int(s, 101 + i))) == 0);
    CHECK(scope_ok(s) && gradients[0]->dtype == LW_FLOAT16);
    CHECK(others.sums_of_floats == 2);
    lw_dist_finish(s);
}

static lw_shared_table *table_of_zeros(lw_scope *s) {
    return lw_shared_table_new(s, lw_zeros(s, LW_FLOAT32, 2, (lw_dim[]){23, 2}));
}

static void rows_go_to_their_ranks_and_dropped_tables_are_closed(lw_scope *s) {
    join(s);
    size_t mark = lw_scope_mark(s);
    table_of_zeros(s);
    lw_scope_rewind(s, mark, NULL, 0);
    lw_shared_table *table = table_of_zeros(s);
    CHECK(others.open_windows == 1);

    lw_array *twice = lw_remainder(s, counting(s, LW_INT32, 46), lw_int(s, 23));
    lw_array *numbers = lw_reshape(s, counting(s, LW_FLOAT32, 46), 2, (lw_dim[]){23, 2});
    lw_shared_table_add(s, table, twice, lw_take(s, numbers, twice, 0));
    CHECK(identical(s, lw_shared_table_read(s, table, NULL), lw_add(s, numbers, numbers)));
    CHECK(windows[0].rows[2][7][1] == 90);
    lw_dist_finish(s);
    CHECK(others.open_windows == 0);
    lw_shared_table_read(s, table, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "its job has finished");
}

static void *add_ones(void *table) {
    lw_scope *s = lw_scope_new();
    lw_array *rows = counting(s, LW_INT64, 23);
    for (int i = 0; i < 500; i++) lw_shared_table_add(s, table, rows, lw_int(s, 1));
    lw_scope_free(s);
    return NULL;
}

static void threads_lose_no_addition(lw_scope *s) {
    lw_shared_table *table = table_of_zeros(s);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(threads + i, NULL, add_ones, table);
    CHECK(largest_magnitude(s, lw_shared_table_read(s, table, NULL)) <= 1500);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    CHECK(identical(s, lw_shared_table_read(s, table, NULL),
                    lw_full(s, LW_FLOAT32, 2, (lw_dim[]){23, 2}, lw_int(s, 1500))));
}

static void a_failed_scope_ends_the_job_with_its_message(lw_scope *s) {
    lw_scope_fail(s, LW_ERROR_FILE, "no such data");
    join(s);
    lw_dist_finish(s);
    CHECK(strcmp(others.last_words, "Rank 0 of 3 failed: no such data") == 0);
    lw_scope_clear_error(s);
}

static void a_rank_that_fails_midway_cannot_go_on(lw_scope *s) {
    join(s);
    others.fails_to_sum = true;
    lw_dist_all_reduce(s, lw_float(s, 1), LW_DIST_SUM);
    CHECK_ERROR(s, LW_ERROR_DEVICE, "line down");
    lw_dist_barrier(s);
    CHECK_ERROR(s, LW_ERROR_VALUE, "failed in the middle");
    lw_dist_finish(s);
    CHECK(strstr(others.last_words, "failed in the middle"));
    lw_scope_clear_error(s);
}

static void summed(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    out[0] = lw_dist_all_reduce(s, in[0], LW_DIST_SUM);
}

static void a_graph_runs_only_where_it_was_traced(lw_scope *s) {
    join(s);
    lw_function *f = lw_jit(s, lw_function_new(s, summed, 1, 1, NULL, NULL));
    lw_array *x = counting(s, LW_FLOAT64, 3), *y;
    lw_call(s, f, 1, &x, 1, &y);
    lw_dist_finish(s);
    lw_call(s, f, 1, &x, 1, &y);
    CHECK_ERROR(s, LW_ERROR_VALUE, "traced on rank 0 of 3, but this is rank 0 of 1");
}

static void misuse_is_refused(lw_scope *s) {
    join(s);
    lw_dist_init(s, &transport);
    CHECK_ERROR(s, LW_ERROR_VALUE, "in a job already");
    CHECK(others.releases == 1);
    lw_dist_finish(s);
    lw_dist_finish(s);
    lw_dist_init(s, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "lacks a function");
    lw_transport misplaced = transport;
    misplaced.rank = RANKS;
    lw_dist_init(s, &misplaced);
    CHECK_ERROR(s, LW_ERROR_VALUE, "no rank 3 of 3");
    lw_dist_all_reduce(s, lw_int(s, 1), (lw_dist_reduction)9);
    CHECK_ERROR(s, LW_ERROR_VALUE, "no reduction 9");
    lw_dist_average_gradients(s, 1, (lw_array *[]){lw_float(s, 1)}, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_dist_average_rows(s, NULL, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_shared_table_read(s, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    CHECK(!lw_shared_table_new(s, NULL));
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
}

static void loss_of_everything(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)user;
    lw_array *x = lw_dist_broadcast(s, mapped_by(s, doubled, in[0]), 0);
    x = lw_dist_all_reduce(s, lw_dist_all_gather(s, x, 0), LW_DIST_MAX);
    lw_dist_average_gradients(s, 1, &x, lw_int(s, 2), &x);
    out[0] = lw_sum(s, x, LW_ALL_AXES, NULL, false);
}

static void use_everything(lw_scope *s) {
    lw_array *x = counting(s, LW_FLOAT32, 2), *indices = counting(s, LW_INT64, 2), *gradient;
    lw_function *loss = lw_function_new(s, loss_of_everything, 1, 1, NULL, NULL);
    lw_call(s, lw_grad(s, loss, NULL), 1, &x, 1, &gradient);
    lw_dist_average_rows(s, &indices, &gradient, lw_int(s, 2));
    lw_shared_table *table = table_of_zeros(s);
    lw_shared_table_add(s, table, indices, gradient);
    lw_shared_table_read(s, table, indices);
    lw_dist_barrier(s);
}

static void each_allocation_may_fail(lw_scope *unused) {
    (void)unused;
    for (int has_job = 0; has_job < 2; has_job++) {
        bool was_refused = true;
        for (int64_t after = 0; was_refused; after++) {
            lw_scope *s = lw_scope_new();
            if (has_job) join(s);
            refuse_allocation(after);
            use_everything(s);
            was_refused = allocation_was_refused();
            refuse_allocation(-1);
            CHECK(scope_ok(s) || (was_refused && lw_scope_status(s) == LW_ERROR_MEMORY));
            lw_dist_finish(s);
            lw_scope_free(s);
        }
    }
}

const test tests[] = {TEST(long_arrays_go_in_pieces_that_overlap),
                      TEST(small_gradients_share_a_message),
                      TEST(rows_go_to_their_ranks_and_dropped_tables_are_closed),
                      TEST(threads_lose_no_addition),
                      TEST(a_failed_scope_ends_the_job_with_its_message),
                      TEST(a_rank_that_fails_midway_cannot_go_on),
                      TEST(a_graph_runs_only_where_it_was_traced),
                      TEST(misuse_is_refused),
                      TEST(each_allocation_may_fail),
                      {0}};
