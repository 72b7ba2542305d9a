#include <inttypes.h>
#include <stdlib.h>

#include "io/bytes.h"
#include "io/json.h"
#include "io/safetensors.h"

const char *const safetensors_dtypes[DTYPE_COUNT] = {
    [LW_BOOL] = "BOOL",   [LW_INT8] = "I8",       [LW_INT16] = "I16",     [LW_INT32] = "I32",
    [LW_INT64] = "I64",   [LW_UINT8] = "U8",      [LW_UINT16] = "U16",    [LW_UINT32] = "U32",
    [LW_UINT64] = "U64",  [LW_FLOAT16] = "F16",   [LW_BFLOAT16] = "BF16", [LW_FLOAT32] = "F32",
    [LW_FLOAT64] = "F64", [LW_COMPLEX64] = "C64", [LW_COMPLEX128] = "F64"};

static lw_dtype read_dtype(lw_scope *s, const json *entry) {
    const char *name = json_member(s, entry, "dtype", JSON_STRING)->text;
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (strcmp(name, safetensors_dtypes[dtype]) == 0) return (lw_dtype)dtype;
    scope_fail(s, LW_ERROR_VALUE, "\"%.100s\" has the dtype \"%.20s\", which Lanewise lacks",
               entry->key, name);
    return LW_UINT8;
}

static stored_array read_entry(lw_scope *s, const json *entry, int64_t data_start) {
    stored_array stored = {entry->key, read_dtype(s, entry)};
    const json *sizes = json_member(s, entry, "shape", JSON_LIST);
    int64_t *shape = scope_allocate(s, sizes->count, sizeof *shape);
    for (int i = 0; shape && i < sizes->count; i++)
        shape[i] = json_integer(s, "a size", &sizes->items[i], 0, INT64_MAX);
    stored.rank = sizes->count;
    stored.shape = shape;
    const json *ends = json_member(s, entry, "data_offsets", JSON_LIST);
    if (ends->count != 2)
        scope_fail(s, LW_ERROR_VALUE, "the header is corrupt: \"%.100s\" has %d offsets, not 2",
                   entry->key, ends->count);
    if (!scope_ok(s) || !stored_array_measure(s, &stored)) return stored;

    int64_t begin = json_integer(s, "an offset", &ends->items[0], 0, INT64_MAX - data_start);
    int64_t end = json_integer(s, "an offset", &ends->items[1], begin, INT64_MAX - data_start);
    if (end - begin != stored.size)
        scope_fail(s, LW_ERROR_VALUE,
                   "the header is corrupt: \"%.100s\" is given %" PRId64 " bytes, but %s of shape "
                   "%s needs %" PRId64,
                   entry->key, end - begin, lw_dtype_name(stored.dtype),
                   shape_phrase(stored.rank, shape).chars, stored.size);
    stored.offset = data_start + begin;
    return stored;
}

static void read_metadata(lw_scope *s, const json *pairs, catalog *c) {
    if (pairs->kind == JSON_NULL) return;
    pairs = json_expect(s, "the metadata", pairs, JSON_OBJECT);
    c->metadata = scope_allocate(s, pairs->count, sizeof *c->metadata);
    c->metadata_count = c->metadata ? pairs->count : 0;
    for (int i = 0; i < c->metadata_count; i++)
        c->metadata[i] =
            (text_pair){pairs->items[i].key, json_string(s, "metadata", &pairs->items[i])};
}

static int compare_places(const void *first, const void *second) {
    const stored_array *a = first, *b = second;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

/* The arrays must cover the rest of the file exactly once. */
static void check_cover(lw_scope *s, const catalog *c, int64_t end) {
    stored_array *sorted = scope_allocate(s, c->count, sizeof *sorted);
    if (!sorted) return;
    memcpy(sorted, c->arrays, (size_t)c->count * sizeof *sorted);
    qsort(sorted, (size_t)c->count, sizeof *sorted, compare_places);
    for (int i = 0; i < c->count; i++) {
        if (sorted[i].offset != end)
            scope_fail(s, LW_ERROR_VALUE, "the header is corrupt: \"%.100s\" %s", sorted[i].name,
                       sorted[i].offset < end ? "overlaps another array" : "follows a gap");
        end = sorted[i].offset + sorted[i].size;
    }
    if (input_holds(s, c->source, "the data", 0, end) && end < c->source->size)
        scope_fail(s, LW_ERROR_VALUE, "the file is corrupt: %" PRId64 " bytes follow its data",
                   c->source->size - end);
}

static void restore_complex(lw_scope *s, const catalog *c, const char *name) {
    stored_array *parts = (stored_array *)catalog_find(c, name);
    if (parts && parts->dtype == LW_FLOAT64 && parts->rank > 0 &&
        parts->shape[parts->rank - 1] == 2) {
        parts->dtype = LW_COMPLEX128;
        parts->rank--;
    } else {
        scope_fail(s, LW_ERROR_VALUE,
                   "the header is corrupt: \"%.100s\" is listed as complex128, but is not an array "
                   "of pairs of F64",
                   name);
    }
}

static void undo_additions(lw_scope *s, catalog *c, const char *description) {
    const json *added = json_parse_versioned(s, CONTAINER_KEY, description, CONTAINER_VERSION);
    const json *names = json_member(s, added, "complex128", JSON_LIST);
    for (int i = 0; i < names->count; i++)
        restore_complex(s, c, json_string(s, "a name", &names->items[i]));
    int kept = 0;
    for (int i = 0; i < c->count; i++)
        if (!is_padding_name(c->arrays[i].name)) c->arrays[kept++] = c->arrays[i];
    c->count = kept;
    kept = 0;
    for (int i = 0; i < c->metadata_count; i++)
        if (strcmp(c->metadata[i].key, CONTAINER_KEY) != 0) c->metadata[kept++] = c->metadata[i];
    c->metadata_count = kept;
    catalog_index(s, c);
}

catalog safetensors_read(lw_scope *s, input *source) {
    uint64_t length;
    if (!input_read(s, source, "the length of the header", 0, LENGTH_BYTES, &length) ||
        !json_check_size(s, "the safetensors header", length))
        return (catalog){0};
    const char *text = input_text(s, source, "the header", LENGTH_BYTES, (int64_t)length);
    const json *header =
        json_expect(s, "it", json_parse(s, "the header", text, (int64_t)length), JSON_OBJECT);
    int64_t data_start = LENGTH_BYTES + (int64_t)length;

    catalog c = {source, FORMAT_SAFETENSORS,
                 .arrays = scope_allocate(s, header->count, sizeof(stored_array))};
    for (int i = 0; i < header->count && scope_ok(s); i++) {
        const json *entry = &header->items[i];
        if (strcmp(entry->key, METADATA_NAME) == 0)
            read_metadata(s, entry, &c);
        else
            c.arrays[c.count++] = read_entry(s, entry, data_start);
    }
    catalog_index(s, &c);
    check_cover(s, &c, data_start);
    const char *additions = catalog_metadata(&c, CONTAINER_KEY);
    if (additions) undo_additions(s, &c, additions);
    for (int i = 0; i < c.count; i++) rank_check(s, c.arrays[i].name, c.arrays[i].rank);
    return scope_ok(s) ? c : (catalog){0};
}
