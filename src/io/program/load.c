/* A program from a safetensors file, of which nothing is trusted. */
#include <inttypes.h>

#include "array/frozen.h"
#include "io/program/graphs.h"
#include "io/program/vocabulary.h"

static const json *parse_part(lw_scope *s, const char *const *parts, program_part which,
                              json_kind kind) {
    const char *key = part_keys[which];
    return json_expect(s, key, json_parse(s, key, parts[which], (int64_t)strlen(parts[which])),
                       kind);
}

/* The version comes before all else, since a newer one may have other parts or another checksum. */
static int read_version(lw_scope *s, const char *const *parts) {
    if (!parts[PART_VERSION]) {
        scope_fail(s, LW_ERROR_VALUE, "the file holds arrays, but no program");
        return 0;
    }
    const json *number = parse_part(s, parts, PART_VERSION, JSON_INTEGER);
    int64_t version = json_integer(s, "the program's version", number, 1, INT64_MAX);
    if (version > NEWEST_VERSION)
        scope_fail(s, LW_ERROR_VALUE,
                   "the program is of version %" PRId64 " of the format, which is newer than "
                   "Lanewise " LW_VERSION " can read (up to %d); upgrade Lanewise",
                   version, NEWEST_VERSION);
    return scope_ok(s) ? (int)version : 0;
}

static bool require_whole_header(lw_scope *s, const char *const *parts) {
    for (int i = 0; i < PART_COUNT; i++)
        if (!parts[i])
            scope_fail(s, LW_ERROR_VALUE, "the file is corrupt: its header lacks \"%s\"",
                       part_keys[i]);
    if (scope_ok(s) && strcmp(checksum_of_parts(parts).chars, parts[PART_CHECKSUM]) != 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "the file is corrupt: its header does not match its checksum");
    return scope_ok(s);
}

static bool has_shape(const stored_array *stored, const json *shape) {
    bool same = shape->kind == JSON_LIST && shape->count == stored->rank;
    for (int i = 0; same && i < stored->rank; i++)
        same = shape->items[i].kind == JSON_INTEGER && shape->items[i].integer == stored->shape[i];
    return same;
}

/* From its name, dtype, shape and checksum. The container has the first three too, but the
 * header's checksum does not cover those. */
static void read_array(lw_scope *s, lw_program *p, const catalog *c, const json *entry) {
    if (entry->kind != JSON_LIST || entry->count != 4) {
        scope_fail(s, LW_ERROR_VALUE, "an entry of %s does not have four parts",
                   part_keys[PART_ARRAYS]);
        return;
    }
    const char *name = json_string(s, "the name of an array", &entry->items[0]);
    lw_dtype dtype = read_dtype(s, &entry->items[1]);
    int64_t crc = json_integer(s, "the checksum of an array", &entry->items[3], 0, UINT32_MAX);
    const stored_array *stored = catalog_find(c, name);
    if (!stored || stored->dtype != dtype || !has_shape(stored, &entry->items[2])) {
        scope_fail(s, LW_ERROR_VALUE, "the file is corrupt: array \"%s\" %s", name,
                   stored ? "does not have the program's dtype and shape" : "is missing");
        return;
    }
    lw_array *x = array_frozen(s, catalog_map(s, c, stored));
    const program_array *added = program_add_array(s, p, name, x, (uint32_t)crc);
    if (added && stored->size <= LARGEST_CHECKED) require_intact(s, added);
}

/* The strings of a list; or with a key, those members of its objects. */
static const char **texts_in(lw_scope *s, const json *list, const char *key) {
    const char **texts = scope_allocate(s, list->count, sizeof *texts);
    for (int i = 0; texts && i < list->count; i++) {
        const json *item = &list->items[i];
        texts[i] = json_string(s, "a name", key ? json_member(s, item, key, JSON_STRING) : item);
    }
    return texts;
}

static void read_groups(lw_scope *s, lw_program *p, const json *groups) {
    program_set_groups(s, p, groups->count, texts_in(s, groups, "name"));
    for (int i = 0; i < p->info.group_count; i++) {
        const json *members = json_member(s, &groups->items[i], "weights", JSON_LIST);
        for (int k = 0; k < members->count; k++) {
            const char *name = json_string(s, "the name of a weight", &members->items[k]);
            program_array *weight = program_find_array(s, p, name);
            if (!weight) return;
            if (weight->group || is_reserved_name(name))
                scope_fail(s, LW_ERROR_VALUE, "array \"%s\" cannot be in group \"%s\"", name,
                           p->info.groups[i]);
            weight->group = p->info.groups[i];
        }
    }
    program_list_weights(s, p);
}

static void read_signature(lw_scope *s, lw_program *p, const json *signature) {
    const json *inputs = json_member(s, signature, "inputs", JSON_LIST);
    const json *outputs = json_member(s, signature, "outputs", JSON_LIST);
    if (!scope_ok(s)) return;
    if (inputs->count != p->traced->input_count - 1 || outputs->count != p->traced->output_count)
        scope_fail(s, LW_ERROR_VALUE, "the signature does not name each input and output");
    program_set_signature(s, p, texts_in(s, inputs, NULL), texts_in(s, outputs, NULL));
    p->info.sample_count =
        (int)json_integer(s, "the number of samples",
                          json_member(s, signature, "samples", JSON_INTEGER), 0, JSON_MAX_VALUES);
}

lw_program *program_in_catalog(lw_scope *s, const catalog *c) {
    lw_program *p = saved_program_new(s);
    if (!p) return NULL;
    const char *parts[PART_COUNT];
    for (int i = 0; i < PART_COUNT; i++) parts[i] = catalog_metadata(c, part_keys[i]);
    p->info.version = read_version(s, parts);
    if (!require_whole_header(s, parts)) return NULL;
    const json *arrays = parse_part(s, parts, PART_ARRAYS, JSON_LIST);
    for (int i = 0; i < arrays->count && scope_ok(s); i++) read_array(s, p, c, &arrays->items[i]);
    read_groups(s, p, parse_part(s, parts, PART_GROUPS, JSON_LIST));
    p->sizes = program_keep_text(s, p, parts[PART_SIZES]);
    p->graphs = program_keep_text(s, p, parts[PART_GRAPHS]);
    p->trees = program_keep_text(s, p, parts[PART_TREES]);
    json_parse(s, part_keys[PART_TREES], p->trees, (int64_t)strlen(p->trees));
    read_graphs(s, p);
    read_signature(s, p, parse_part(s, parts, PART_SIGNATURE, JSON_OBJECT));
    return scope_ok(s) ? p : NULL;
}

/* Keeps nothing since the mark but the program, so the file is closed at once. */
static lw_program *read_and_close(lw_scope *s, size_t mark, input *source, const char *name) {
    catalog c = catalog_read(s, source);
    lw_program *p = program_in_catalog(s, &c);
    blame_file(s, "load_program", name);
    lw_retain(p);
    lw_scope_rewind(s, mark, NULL, 0);
    return p && scope_adopt(s, &p->header) ? p : NULL;
}

lw_program *lw_load_program(lw_scope *s, const char *path) {
    if (!path) scope_fail(s, LW_ERROR_VALUE, "load_program: the path is NULL");
    if (!scope_ok(s)) return NULL;
    size_t mark = lw_scope_mark(s);
    return read_and_close(s, mark, input_open(s, path), path);
}

lw_program *lw_program_from_bytes(lw_scope *s, const void *bytes, size_t size) {
    if ((!bytes && size > 0) || size > INT64_MAX)
        scope_fail(s, LW_ERROR_VALUE, "lw_program_from_bytes: no %zu bytes were given", size);
    if (!scope_ok(s)) return NULL;
    size_t mark = lw_scope_mark(s);
    return read_and_close(s, mark, input_of_bytes(s, bytes ? bytes : "", (int64_t)size),
                          "the bytes");
}
