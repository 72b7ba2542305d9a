/* The extras and random numbers from C: the parser on arbitrary text, symbolic sizes, and running
 * out of memory. */
#include <string.h>

#include "check.h"
#include "devices/cpu/isa.h"
#include "graph/evaluate.h"
#include "graph/trace.h"

extern const primitive threefry_primitive;

static lw_array *word(lw_scope *s, uint64_t bits) {
    return lw_array_copy_from(s, &bits, LW_UINT64, 0, NULL);
}

/* The known answers that come with Random123, by Salmon, Moraes, Dror and Shaw. */
static void threefry_gives_the_published_answers(lw_scope *s) {
    static const uint64_t key_counter_answer[][3] = {
        {0, 0, 0x6B20015999BA4EFE},
        {UINT64_MAX, UINT64_MAX, 0x1CB996FCBB002BE7},
        {0x13198A2E03707344, 0x243F6A8885A308D3, 0xC4923A9C483DF7A0}};
    const char *before = isa_current(s)->name;
    for (int isa = 0; isa_available(isa); isa++) {
        isa_select(s, isa_available(isa)->name);
        for (int i = 0; i < COUNT_OF(key_counter_answer); i++) {
            lw_array *rows[3];
            for (int j = 0; j < 3; j++)
                rows[j] =
                    lw_full(s, LW_UINT64, 1, &(lw_dim){37}, word(s, key_counter_answer[i][j]));
            CHECK(identical(s, apply(s, &threefry_primitive, NULL, rows), rows[2]));
        }
    }
    isa_select(s, before);
}

static void any_subscripts_give_a_result_or_a_message(lw_scope *s) {
    static const char *const pieces[] = {
        "i",   "i",  "j", "j", "Z", ",", ",",    "...",
        "...", "->", " ", ".", "-", "%", "\xCE", "abcdefghijklmnopqrstuvwxyz"};
    int accepted = 0;
    size_t mark = lw_scope_mark(s);
    for (int trial = 0; trial < 30000; trial++) {
        char text[400] = "";
        int64_t kinds = trial % 2 ? COUNT_OF(pieces) : 11;
        for (int64_t left = random_between(0, 12); left > 0; left--) {
            size_t length = strlen(text);
            const char *piece = pieces[random_between(0, kinds - 1)];
            memcpy(text + length, piece, strlen(piece) + 1);
        }
        lw_array *operands[13];
        int count = 1;
        for (const char *c = text; *c; c++) count += *c == ',';
        for (int i = 0; i < count; i++) {
            lw_dim shape[LW_MAX_RANK];
            int rank = (int)(trial % 50 ? random_between(0, 3) : random_between(60, LW_MAX_RANK));
            for (int axis = 0; axis < rank; axis++)
                shape[axis] = rank > 3 ? 1 : random_between(1, 2);
            operands[i] = lw_ones(s, LW_INT32, rank, shape);
        }
        lw_einsum(s, text, count, operands);
        if (lw_scope_status(s) == LW_OK)
            accepted++;
        else
            CHECK_ERROR(s, LW_ERROR_VALUE, "");
        lw_scope_rewind(s, mark, NULL, 0);
    }
    CHECK(accepted > 1000);
}

static void null_arguments_are_errors(lw_scope *s) {
    lw_array *x = lw_eye(s, LW_FLOAT32, 2, 2, 0);
    lw_einsum(s, NULL, 1, &x);
    CHECK_ERROR(s, LW_ERROR_VALUE, "einsum: needs subscripts");
    lw_einsum(s, "ii", 1, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "einsum");
    lw_pad(s, x, 2, NULL, NULL, LW_PAD_EDGE, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "pad: shape (2, 2) needs widths");
    lw_split(s, x, 0, 2, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "split");
    lw_random_normal(s, NULL, LW_FLOAT32, 0, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "random.normal");
}

enum { TOUR_LENGTH = 14 };

/* Of a matrix with three columns and an even number of rows. */
static void tour(lw_scope *s, lw_array *x, lw_array **out) {
    lw_array *key = lw_random_fold_in(s, lw_random_key(s, lw_int(s, 1)), lw_int(s, 2));
    lw_dim before[] = {x->shape[0], 1}, after[] = {2, 0};
    out[0] = lw_einsum(s, "ij,ik,kk,l->lj", 4,
                       (lw_array *[]){x, x, lw_eye(s, LW_FLOAT32, 3, 3, 0), lw_select(s, x, 1, 0)});
    out[1] = lw_kron(s, x, lw_outer(s, x, lw_int(s, 2)));
    out[2] = lw_trace(s, lw_diag(s, lw_diag(s, x, -1), 1), 1, 0, 1);
    out[3] = lw_pad(s, x, 2, before, after, LW_PAD_REFLECT, NULL);
    out[4] = lw_pad(s, x, 2, before, after, LW_PAD_CONSTANT, lw_int(s, 7));
    lw_split(s, x, 0, 2, NULL, &out[5]);
    out[7] = lw_polyval(s, lw_poly(s, x), lw_complex(s, 0, 1));
    out[8] =
        lw_allclose(s, lw_angle(s, lw_nan_to_num(s, out[7], NULL, NULL, NULL)), out[7], 1, 1, true);
    out[9] = lw_random_uniform(s, key, LW_BFLOAT16, 2, x->shape, x, lw_int(s, 1));
    out[10] = lw_random_normal(s, key, LW_COMPLEX64, 2, x->shape);
    out[11] = lw_random_randint(s, key, LW_INT64, 2, x->shape, lw_int(s, -5), NULL);
    out[12] = lw_random_bernoulli(s, key, LW_BOOL, 2, x->shape, lw_float(s, 0.5));
    out[13] = lw_random_permutation(s, key, x, 0);
}

static void symbolic_sizes_give_the_eager_results(lw_scope *s) {
    lw_dim shape[] = {dim_symbol(s, "n", (dim_range){1, 100}), 3};
    lw_array *input = array_new(s, LW_FLOAT32, 2, shape), *results[TOUR_LENGTH];
    graph *g = trace_begin(s, "the test", TRACE_EVERYTHING, 1, &input);
    tour(s, input, results);
    trace_end(s, g, TOUR_LENGTH, results);
    for (shape[0] = 2; shape[0] <= 6 && scope_ok(s); shape[0] += 4) {
        lw_array *x = random_array(s, LW_FLOAT32, 2, shape);
        array_list replayed = graph_run(s, (array_list){1, &x}, g);
        tour(s, x, results);
        /* The order of an einsum follows the sizes, and with it the rounding. */
        for (int i = 0; i < replayed.count; i++)
            CHECK(i == 0
                      ? largest_magnitude(s, lw_subtract(s, replayed.items[0], results[0])) < 1e-5
                      : identical(s, replayed.items[i], results[i]));
    }
}

static void take_tour(lw_scope *s, void *x) { tour(s, x, (lw_array *[TOUR_LENGTH]){0}); }

static void each_refused_allocation_is_an_error_and_leaks_nothing(lw_scope *s) {
    CHECK(refuse_each_allocation(take_tour, random_array(s, LW_FLOAT32, 2, (lw_dim[]){4, 3})) >
          100);
}

const test tests[] = {TEST(threefry_gives_the_published_answers),
                      TEST(any_subscripts_give_a_result_or_a_message),
                      TEST(null_arguments_are_errors),
                      TEST(symbolic_sizes_give_the_eager_results),
                      TEST(each_refused_allocation_is_an_error_and_leaks_nothing),
                      {0}};
