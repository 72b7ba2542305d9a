/* Ownership, sticky errors, and memory that is not ours. */
#include "array/dlpack.h"
#include "base/block.h"
#include "check.h"

static void count_release(void *counter) { ++*(int *)counter; }

static void the_first_error_sticks(lw_scope *s) {
    lw_array *x = lw_ones(s, LW_FLOAT32, 2, (lw_dim[]){2, 3});
    lw_array *bad = lw_matmul(s, x, x);
    lw_svd_result later = lw_svd(s, lw_select(s, lw_add(s, bad, x), 5, 9), true, NULL);
    CHECK(lw_array_rank(later.u) == 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "matmul: shapes (2, 3) and (2, 3)");

    CHECK(largest_magnitude(s, lw_add(s, x, x)) == 2);
    lw_exp(s, bad);
    CHECK_ERROR(s, LW_ERROR_VALUE, "exp: an array is the result of a call that failed");
}

static void wrong_arguments_are_errors(lw_scope *s) {
    lw_array *x = lw_ones(s, LW_FLOAT32, 2, (lw_dim[]){2, 2});
    lw_add(s, x, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "add: an array is NULL");
    lw_astype(s, x, (lw_dtype)99);
    CHECK_ERROR(s, LW_ERROR_TYPE, "99 is not a dtype");
    lw_reshape(s, x, 1, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the shape is NULL");
    lw_sum(s, x, 1, NULL, false);
    CHECK_ERROR(s, LW_ERROR_VALUE, "no list of 1 axes");
    lw_concat(s, 2, NULL, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "concat: an array is NULL");
    lw_array_wrap(s, NULL, LW_INT8, 1, (int64_t[]){3}, NULL, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "data of an array of shape (3,) is NULL");
    lw_array_wrap(s, x, LW_INT8, 1, (int64_t[]){3}, (int64_t[]){INT64_MIN}, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "beyond the address space");
    lw_array_copy_to(s, x, (float[3]){0}, 3 * sizeof(float));
    CHECK_ERROR(s, LW_ERROR_VALUE, "needs 16 bytes, but there is room for 12");
    lw_zeros(s, LW_FLOAT64, 1, (lw_dim[]){INT64_C(1) << 50});
    CHECK_ERROR(s, LW_ERROR_MEMORY, "cannot allocate");
    lw_eigh(s, x, &(lw_linalg_options){.tolerance = 0.1});
    CHECK_ERROR(s, LW_ERROR_VALUE, "the options' size is 0");

    CHECK(lw_array_rank(lw_add(NULL, x, x)) == 0 && lw_scope_status(NULL) != LW_OK);
    lw_scope_free(NULL);
    lw_release(NULL);
}

static void options_may_be_newer(lw_scope *s) {
    lw_array *a = lw_eye(s, LW_FLOAT64, 2, 2, 0);
    lw_eigvalsh(s, a, &(lw_linalg_options){sizeof(lw_linalg_options *)});
    CHECK_ERROR(s, LW_ERROR_VALUE, "the options' size is 8");

    struct {
        lw_linalg_options known;
        int64_t unknown;
    } newer = {{sizeof newer}};
    CHECK(largest_magnitude(s, lw_eigvalsh(s, a, &newer.known)) == 1);
    newer.unknown = 1;
    lw_eigvalsh(s, a, &newer.known);
    CHECK_ERROR(s, LW_ERROR_VALUE, "newer than Lanewise");
}

static void rewinding_bounds_a_loop(lw_scope *s) {
    size_t mark = lw_scope_mark(s);
    lw_array *x = lw_zeros(s, LW_INT64, 1, (lw_dim[]){4});
    int64_t before = peak_allocations();
    for (int i = 0; i < 10000; i++) {
        x = lw_add(s, x, lw_int(s, 1));
        lw_scope_rewind(s, mark, &x, 1);
    }
    CHECK(peak_allocations() < before + 10);
    CHECK(largest_magnitude(s, x) == 10000);
}

static void borrowed_memory_is_released_once_and_last(lw_scope *s) {
    float data[] = {1, 2, 3, 4};
    int releases = 0;
    lw_scope *inner = lw_scope_new();
    lw_array *whole =
        lw_array_wrap(inner, data, LW_FLOAT32, 1, (int64_t[]){4}, NULL, count_release, &releases);
    lw_array *tail = lw_slice(inner, whole, 0, 2, LW_OPEN_END, 1);
    lw_retain(tail);
    lw_scope_free(inner);
    CHECK(releases == 0 && lw_array_data(tail) == &data[2]);

    /* A result belongs to its scope even when the operation changed nothing. */
    size_t mark = lw_scope_mark(s);
    lw_array *same = lw_astype(s, tail, LW_FLOAT32);
    lw_release(tail);
    CHECK(releases == 0 && largest_magnitude(s, same) == 4);
    lw_scope_rewind(s, mark, NULL, 0);
    CHECK(releases == 1);

    lw_array_wrap(s, data, LW_FLOAT32, 1, (int64_t[]){-4}, NULL, count_release, &releases);
    CHECK(releases == 2);
    CHECK_ERROR(s, LW_ERROR_VALUE, "negative size");
}

static void a_view_can_be_read_in_place(lw_scope *s) {
    const int16_t data[2][3] = {{1, 2, 3}, {4, 5, 6}};
    lw_array *x = lw_array_wrap(s, data, LW_INT16, 2, (int64_t[]){2, 3}, NULL, NULL, NULL);
    x = lw_flip(s, lw_matrix_transpose(s, x), 1, (int[]){0});
    CHECK(lw_array_dtype(x) == LW_INT16 && lw_array_data(x) == &data[0][2]);
    CHECK(lw_array_strides(x)[0] == -2 && lw_array_strides(x)[1] == 6);

    lw_array *spec = lw_placeholder(s, LW_INT16, 2, (lw_dim[]){2, 3});
    CHECK(!lw_array_data(spec) && !lw_array_strides(spec));
}

static void dlpack_shares_memory(lw_scope *s) {
    lw_array *x = lw_matrix_transpose(s, random_array(s, LW_COMPLEX64, 2, (lw_dim[]){2, 3}));
    dlpack_versioned *managed = lw_to_dlpack(s, x);
    CHECK(managed->flags == DLPACK_READ_ONLY && managed->tensor.strides[1] == 3);
    lw_array *back = lw_from_dlpack(s, managed);
    CHECK(lw_array_data(back) == lw_array_data(x) && identical(s, back, x));

    managed = lw_to_dlpack(s, x);
    managed->tensor.device_type = DLPACK_OPENCL;
    lw_from_dlpack(s, managed);
    CHECK_ERROR(s, LW_ERROR_VALUE, "on a device of type 4");
    managed = lw_to_dlpack(s, x);
    managed->major = 2;
    lw_from_dlpack(s, managed);
    CHECK_ERROR(s, LW_ERROR_VALUE, "of DLPack 2");
}

static void large_blocks_are_reused_within_a_bound(lw_scope *s) {
    block_cache_clear();
    int64_t before = live_allocations();
    block first = block_allocate(s, 1000000);
    block_free(first);
    block second = block_allocate(s, 1000001);
    CHECK(second.data == first.data && (uintptr_t)second.data % BLOCK_ALIGNMENT == 0);
    block_free(second);

    block many[12];
    for (int i = 0; i < COUNT_OF(many); i++) many[i] = block_allocate(s, 64 << 20);
    for (int i = 0; i < COUNT_OF(many); i++) block_free(many[i]);
    CHECK(live_allocations() - before == 8);
    block_cache_clear();
    CHECK(live_allocations() == before);
}

const test tests[] = {TEST(the_first_error_sticks),
                      TEST(wrong_arguments_are_errors),
                      TEST(options_may_be_newer),
                      TEST(rewinding_bounds_a_loop),
                      TEST(borrowed_memory_is_released_once_and_last),
                      TEST(a_view_can_be_read_in_place),
                      TEST(dlpack_shares_memory),
                      TEST(large_blocks_are_reused_within_a_bound),
                      {0}};
