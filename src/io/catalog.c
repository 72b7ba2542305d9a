#include "io/catalog.h"

#include <stdlib.h>

#include "io/bytes.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"

const char *format_name(file_format format) {
    return (const char *[]){"npy", "npz", "safetensors"}[format];
}

static void refuse_stranger(lw_scope *s, const char *start) {
    const char *nature = "its first bytes are those of none of them";
    if (start[0] == '\x80' && start[1] >= 2 && start[1] <= 5)
        nature = "it is pickled, and unpickling could run any code";
    if (memcmp(start, "version ", 8) == 0) nature = "it is a Git LFS pointer; run `git lfs pull`";
    if (memcmp(start, "\x1f\x8b", 2) == 0) nature = "it is compressed with gzip; expand it first";
    scope_fail(s, LW_ERROR_VALUE, "this is not a .npy, .npz or .safetensors file: %s", nature);
}

catalog catalog_read(lw_scope *s, input *source) {
    char start[LENGTH_BYTES + 1];
    if (source && source->size == 0) scope_fail(s, LW_ERROR_VALUE, "the file is empty");
    if (!input_read(s, source, "the start of a header", 0, sizeof start, start))
        return (catalog){0};
    /* safetensors has no signature, and the length that it begins with may look like another's. */
    bool opens_object = start[LENGTH_BYTES] == '{';
    if (memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) == 0) return npy_read(s, source);
    if (!opens_object && (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0))
        return npz_read(s, source);
    if (opens_object || (start[0] != '\x80' && little_endian(start + 4, 4) == 0))
        return safetensors_read(s, source);
    refuse_stranger(s, start);
    return (catalog){0};
}

bool stored_array_measure(lw_scope *s, stored_array *stored) {
    lw_array model = {
        .dtype = stored->dtype, .rank = stored->rank, .shape = (lw_dim *)stored->shape};
    if (array_check_size(s, &model)) stored->size = array_bytes(&model);
    return scope_ok(s);
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const stored_array *const *)a)->name, (*(const stored_array *const *)b)->name);
}

void catalog_index(lw_scope *s, catalog *c) {
    c->by_name = scope_allocate(s, c->count, sizeof(stored_array *));
    if (c->by_name) {
        for (int i = 0; i < c->count; i++) c->by_name[i] = &c->arrays[i];
        qsort(c->by_name, (size_t)c->count, sizeof(stored_array *), compare_names);
        for (int i = 1; i < c->count; i++)
            if (compare_names(&c->by_name[i - 1], &c->by_name[i]) == 0)
                scope_fail(s, LW_ERROR_VALUE, "two arrays have the name \"%.100s\"",
                           c->by_name[i]->name);
    }
    if (!scope_ok(s)) *c = (catalog){0};
}

const stored_array *catalog_find(const catalog *c, const char *name) {
    if (c->count == 0) return NULL;
    const stored_array *wanted = &(stored_array){name};
    const stored_array **found =
        bsearch(&wanted, c->by_name, (size_t)c->count, sizeof(stored_array *), compare_names);
    return found ? *found : NULL;
}

const char *catalog_metadata(const catalog *c, const char *key) {
    for (int i = 0; i < c->metadata_count; i++)
        if (strcmp(c->metadata[i].key, key) == 0) return c->metadata[i].value;
    return NULL;
}
