#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

#include "io/contents.h"
#include "lanewise/runtime.h"

void insist(bool condition, const char *claim) {
    if (condition) return;
    fprintf(stderr, "it is not so that %s\n", claim);
    abort();
}

static void ignore(lw_warning kind, const char *message, void *user) {
    (void)kind, (void)message, (void)user;
}

lw_status fuzz_once(const char *bytes, int64_t size) {
    lw_set_warning_handler(ignore, NULL);
    lw_scope *s = lw_scope_new();
    fuzz(s, bytes, size);
    lw_status status = lw_scope_status(s);
    insist(status == LW_OK || *lw_scope_message(s), "an error has a message");
    lw_scope_free(s);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_once((const char *)bytes, (int64_t)size);
    return 0;
}

static void insist_same(lw_scope *s, const lw_array *a, const lw_array *b) {
    if (!scope_ok(s)) return;
    insist(a->dtype == b->dtype && shape_equal(a->rank, a->shape, b->rank, b->shape),
           "dtypes and shapes agree");
    size_t size = (size_t)array_size(a) * lw_dtype_size(a->dtype);
    char *both = scope_allocate(s, 2, size);
    if (!both) return;
    lw_array_copy_to(s, a, both, size);
    lw_array_copy_to(s, b, both + size, size);
    insist(!scope_ok(s) || memcmp(both, both + size, size) == 0, "elements agree");
}

void fuzz_catalog(lw_scope *s, catalog c) {
    named_array *loaded = scope_allocate(s, c.count, sizeof *loaded);
    for (int i = 0; loaded && i < c.count; i++) {
        const stored_array *stored = &c.arrays[i];
        lw_array *x = catalog_load(s, &c, stored);
        loaded[i] = (named_array){stored->name, x};
        if (c.format == FORMAT_SAFETENSORS) insist_same(s, x, catalog_map(s, &c, stored));
        if (c.format == FORMAT_NPY)
            insist_same(s, x,
                        catalog_load_box(s, &c, stored, (int64_t[LW_MAX_RANK]){0}, stored->shape));
    }
    if (!loaded || !scope_ok(s)) return;
    output out = output_to_memory();
    contents_write(s, &out, c.format,
                   &(file_contents){c.count, c.metadata_count, loaded, c.metadata, true});
    int64_t size;
    const char *written = output_take(s, &out, &size);
    if (!written) return;
    catalog again = catalog_read(s, input_of_bytes(s, written, size));
    insist(s->status == LW_ERROR_MEMORY || (scope_ok(s) && again.count == c.count),
           "what was written can be read");
    for (int i = 0; i < again.count; i++) {
        insist(strcmp(again.arrays[i].name, loaded[i].name) == 0, "names keep their order");
        insist_same(s, loaded[i].array, catalog_load(s, &again, &again.arrays[i]));
    }
}
