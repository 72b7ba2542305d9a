#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/block.h"
#include "check.h"
#include "io/crc32.h"
#include "io/json.h"
#include "io/npz.h"

static const char *const paths[] = {"a.npy", "a.npz", "a.safetensors"};
static char folder[256];

static void enter_folder(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/lanewise-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder) || chdir(folder) != 0) abort();
}

/* It can be removed only if no write has left anything else behind. */
static void leave_folder(void) {
    for (int i = 0; i < COUNT_OF(paths); i++) unlink(paths[i]);
    CHECK(chdir("/") == 0 && rmdir(folder) == 0);
}

static lw_array *numbered(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    lw_array *x = random_array(s, LW_FLOAT64, rank, shape);
    return lw_astype(s, lw_multiply(s, lw_abs(s, x), lw_float(s, 100)), dtype);
}

static void every_dtype_comes_back(lw_scope *s) {
    enter_folder();
    const char *names[DTYPE_COUNT];
    lw_array *arrays[DTYPE_COUNT];
    for (int i = 0; i < DTYPE_COUNT; i++) {
        names[i] = lw_dtype_name((lw_dtype)i);
        arrays[i] = lw_matrix_transpose(s, numbered(s, (lw_dtype)i, 2, (lw_dim[]){3, 5}));
        lw_save(s, paths[0], 1, NULL, &arrays[i]);
        CHECK(identical(s, lw_load_array(s, paths[0], NULL), arrays[i]));
    }
    for (int i = 1; i < COUNT_OF(paths); i++) {
        lw_save(s, paths[i], DTYPE_COUNT, names, arrays);
        lw_named_arrays all = lw_load(s, paths[i]);
        CHECK(all.count == DTYPE_COUNT);
        for (int j = 0; j < all.count; j++)
            CHECK(strcmp(all.names[j], names[j]) == 0 && identical(s, all.arrays[j], arrays[j]));
        CHECK(identical(s, lw_load_array(s, paths[i], "int16"), arrays[LW_INT16]));
    }
    leave_folder();
}

static void mistakes_are_named(lw_scope *s) {
    enter_folder();
    lw_array *pair[] = {lw_float(s, 1), lw_float(s, 2)};
    lw_save(s, "a.npz", 2, (const char *[]){"x", "y"}, pair);
    lw_load_array(s, "a.npz", "z");
    CHECK_ERROR(s, LW_ERROR_VALUE, "load: a.npz: \"z\" is not among its 2 arrays: \"x\", \"y\"");
    lw_load_array(s, "a.npz", NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "2 arrays, and not one");
    CHECK(lw_load(s, "b.npz").count == 0);
    CHECK_ERROR(s, LW_ERROR_FILE, "cannot read b.npz: No such file");
    lw_load(s, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "NULL");
    lw_save(s, NULL, 1, NULL, pair);
    CHECK_ERROR(s, LW_ERROR_VALUE, "must end in");
    lw_save(s, "a.npy", 2, NULL, pair);
    CHECK_ERROR(s, LW_ERROR_VALUE, "one array, not 2");
    lw_save(s, "a.npz", 2, NULL, pair);
    CHECK_ERROR(s, LW_ERROR_VALUE, "the name of array 0 is NULL");
    lw_save(s, "a.npz", 2, (const char *[]){"x", "x"}, pair);
    CHECK_ERROR(s, LW_ERROR_VALUE, "two arrays have the name \"x\"");
    lw_save(s, "a.npz", 1, (const char *[]){"\xC0\x80"}, pair);
    CHECK_ERROR(s, LW_ERROR_VALUE, "not UTF-8");
    lw_save(s, "a.npz", 1, (const char *[]){"x"}, (lw_array *[]){NULL});
    CHECK_ERROR(s, LW_ERROR_VALUE, "is NULL");
    lw_save(s, "a.npz", -1, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_VALUE, "no list");
    lw_scope_cancel(s);
    lw_save(s, "a.npz", 0, NULL, NULL);
    CHECK_ERROR(s, LW_ERROR_CANCELLED, "cancelled");
    CHECK(lw_load(s, "a.npz").count == 2);
    leave_folder();
}

static int lowest_free_descriptor(void) {
    int descriptor = open("/", O_RDONLY);
    close(descriptor);
    return descriptor;
}

static void each_allocation_may_fail(lw_scope *s) {
    enter_folder();
    lw_array *x = lw_matrix_transpose(s, numbered(s, LW_COMPLEX128, 2, (lw_dim[]){9, 7}));
    int64_t before = live_allocations(), errors = 0, descriptor = lowest_free_descriptor();
    for (int i = 0; i < COUNT_OF(paths); i++) {
        bool refused = true;
        for (int64_t turn = 0; refused; turn++) {
            refuse_allocation(turn);
            lw_scope *inner = lw_scope_new();
            lw_save(inner, paths[i], 1, (const char *[]){"x"}, &x);
            lw_load(inner, paths[i]);
            lw_load_array(inner, paths[i], NULL);
            refused = allocation_was_refused();
            refuse_allocation(-1);
            CHECK(scope_ok(inner) || (refused && lw_scope_status(inner) == LW_ERROR_MEMORY));
            CHECK(lowest_free_descriptor() == descriptor);
            errors += !scope_ok(inner);
            lw_scope_free(inner);
            block_cache_clear();
            CHECK(live_allocations() == before);
        }
    }
    CHECK(errors > 50);
    leave_folder();
}

static void a_chosen_order_is_aligned_and_mapped(lw_scope *s) {
    enter_folder();
    named_array arrays[] = {{"odd", numbered(s, LW_UINT8, 1, (lw_dim[]){3})},
                            {"wide", numbered(s, LW_COMPLEX128, 1, (lw_dim[]){2})},
                            {"paged", numbered(s, LW_FLOAT16, 1, (lw_dim[]){5}), 4096}};
    contents_save(s, paths[2], &(file_contents){3, 1, arrays, &(text_pair){"k", "\"v\"\n"}, true});
    size_t mark = lw_scope_mark(s);
    catalog c = catalog_read(s, input_open(s, paths[2]));
    if (!CHECK(c.count == 3 && c.metadata_count == 1)) return;
    CHECK(strcmp(catalog_metadata(&c, "k"), "\"v\"\n") == 0);
    CHECK(c.arrays[0].offset == 4096 && c.arrays[1].offset == 4104 && c.arrays[2].offset == 8192);
    lw_array *mapped[3];
    for (int i = 0; i < 3; i++) {
        mapped[i] = catalog_map(s, &c, &c.arrays[i]);
        CHECK(mapped[i]->data == input_map(s, c.source)->data + c.arrays[i].offset);
    }
    lw_scope_rewind(s, mark, mapped, 3);
    lw_save(s, paths[2], 0, NULL, NULL);
    for (int i = 0; i < 3; i++) CHECK(identical(s, mapped[i], arrays[i].array));
    leave_folder();
}

/* The first member is a hole, so the file takes no room. */
static void an_archive_may_pass_four_gibibytes(lw_scope *s) {
    enter_folder();
    lw_array *x = numbered(s, LW_INT32, 1, (lw_dim[]){4});
    const int64_t huge = INT64_C(5) << 30;
    stored_array plans[] = {{"hole", LW_UINT8, 1, &huge}, {"x", x->dtype, 1, x->shape}};
    output out = output_to_file(s, paths[1]);
    npz_writer w = npz_begin(s, &out, 2, plans, NULL);
    npz_append(s, &w, 1, x);
    npz_end(s, &w);
    output_close(s, &out);
    catalog c = catalog_read(s, input_open(s, paths[1]));
    CHECK(c.count == 2 && c.arrays[0].size == huge && c.arrays[1].member->data_offset > huge);
    CHECK(identical(s, lw_load_array(s, paths[1], "x"), x));
    leave_folder();
}

static void the_checksum_has_its_published_value(lw_scope *s) {
    (void)s;
    const char *text = "The quick brown fox jumps over the lazy dog";
    CHECK(crc32_update(0, "123456789", 9) == 0xCBF43926);
    for (int cut = 0; cut <= 43; cut++)
        CHECK(crc32_update(crc32_update(0, text, cut), text + cut, 43 - cut) == 0x414FA339);
}

static const json *parse(lw_scope *s, const char *text) {
    return json_parse(s, "the text", text, (int64_t)strlen(text));
}

static void json_is_read_strictly(lw_scope *s) {
    const json *all = parse(s, " [-9223372036854775808, 9223372036854775808, 1e2, true, null, "
                               "{\"k\": \"\\u00e9\\uD83D\\ude00\\n\\/\"}, []] ");
    if (!CHECK(all->count == 7)) return;
    CHECK(json_integer(s, "it", &all->items[0], INT64_MIN, 0) == INT64_MIN);
    CHECK(all->items[1].kind == JSON_OTHER_NUMBER && all->items[2].kind == JSON_OTHER_NUMBER);
    CHECK(all->items[3].kind == JSON_BOOL && all->items[3].integer == 1);
    CHECK(strcmp(json_member(s, &all->items[5], "k", JSON_STRING)->text, "é😀\n/") == 0);
    const char *wrong[] = {"",    "[1,]", "[1 2]",       "{\"a\"}",  "{1:2}",     "01",
                           "-",   "1.",   "\"a",         "\"\\",     "\"\\u12\"", "\"\\ud800\"",
                           "nul", "[]]",  "\"\\udc00\"", "\"\xFF\"", "\"\n\"",    "\"\\x\""};
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        CHECK(parse(s, wrong[i])->kind == JSON_NULL);
        CHECK_ERROR(s, LW_ERROR_VALUE, "the text is corrupt JSON");
    }
}

static void json_is_written_only_as_deep_as_it_is_read(lw_scope *s) {
    for (int depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        json_writer w = json_writer_begin(s);
        for (int i = 0; i < depth; i++) json_open(&w, '[');
        for (int i = 0; i < depth; i++) json_close(&w, ']');
        CHECK(parse(s, json_writer_end(&w))->count == (depth == JSON_MAX_DEPTH));
    }
    CHECK_ERROR(s, LW_ERROR_VALUE, "would nest deeper");
}

const test tests[] = {TEST(every_dtype_comes_back),
                      TEST(mistakes_are_named),
                      TEST(each_allocation_may_fail),
                      TEST(a_chosen_order_is_aligned_and_mapped),
                      TEST(an_archive_may_pass_four_gibibytes),
                      TEST(the_checksum_has_its_published_value),
                      TEST(json_is_read_strictly),
                      TEST(json_is_written_only_as_deep_as_it_is_read),
                      {0}};
