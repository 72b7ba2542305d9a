/* An input is a .lw file, whose header's checksum is mended so that changes get past it. Or else it
 * is two lines of JSON, the sizes and the graphs, in which a change may also alter the length. */
#include "fuzz.h"
#include "program_trial.h"

static lw_program *from_lines(lw_scope *s, const char *bytes, int64_t size) {
    char *sizes = scope_allocate(s, size + 1, 1);
    if (!sizes) return NULL;
    char *end = strchr(memcpy(sizes, bytes, (size_t)size), '\n');
    if (end) *end = 0;
    return program_of_text(s, sizes, end ? end + 1 : "");
}

static lw_program *from_file(lw_scope *s, const char *bytes, int64_t size) {
    catalog c = catalog_read(s, input_of_bytes(s, bytes, size));
    const char *parts[PART_COUNT];
    for (int i = 0; i < PART_COUNT; i++) {
        parts[i] = catalog_metadata(&c, part_keys[i]);
        if (!parts[i]) parts[i] = "";
    }
    phrase checksum = checksum_of_parts(parts);
    for (int i = 0; i < c.metadata_count; i++)
        if (strcmp(c.metadata[i].key, part_keys[PART_CHECKSUM]) == 0)
            c.metadata[i].value = checksum.chars;
    lw_program *p = program_in_catalog(s, &c);

    size_t saved_size;
    const void *saved = lw_program_to_bytes(s, p, &saved_size);
    if (!saved) return NULL;
    p = lw_program_from_bytes(s, saved, saved_size);
    insist(p || s->status == LW_ERROR_MEMORY, "what was saved can be loaded");
    return p;
}

void fuzz(lw_scope *s, const char *bytes, int64_t size) {
    bool is_text = size > 1 && bytes[0] == '[' && (bytes[1] == '[' || bytes[1] == ']');
    try_program(s, (is_text ? from_lines : from_file)(s, bytes, size), 3);
}
