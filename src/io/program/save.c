/* A program as a safetensors file. */
#include "io/json.h"
#include "io/program/program.h"

/* A larger array begins on a cache line. Padding before each small one would clutter the header. */
enum { SMALLEST_ALIGNED = 4096, CACHE_LINE = 64 };

static void put_names(json_writer *out, const char *key, int count, const lw_named_spec *specs) {
    json_key(out, key);
    json_open(out, '[');
    for (int i = 0; i < count; i++) json_put_string(out, specs[i].name);
    json_close(out, ']');
}

static const char *signature_text(lw_scope *s, const lw_program_info *info) {
    json_writer out = json_writer_begin(s);
    json_open(&out, '{');
    put_names(&out, "inputs", info->input_count, info->inputs);
    put_names(&out, "outputs", info->output_count, info->outputs);
    json_key(&out, "samples");
    json_put_integer(&out, info->sample_count);
    json_close(&out, '}');
    return json_writer_end(&out);
}

static const char *groups_text(lw_scope *s, const lw_program_info *info) {
    json_writer out = json_writer_begin(s);
    json_open(&out, '[');
    for (int group = 0; group < info->group_count; group++) {
        json_open(&out, '{');
        json_key(&out, "name");
        json_put_string(&out, info->groups[group]);
        json_key(&out, "weights");
        json_open(&out, '[');
        for (int i = 0; i < info->weight_count; i++)
            if (info->weights[i].group == info->groups[group])
                json_put_string(&out, info->weights[i].name);
        json_close(&out, ']');
        json_close(&out, '}');
    }
    json_close(&out, ']');
    return json_writer_end(&out);
}

static const char *arrays_text(lw_scope *s, const lw_program *p) {
    json_writer out = json_writer_begin(s);
    json_open(&out, '[');
    for (const program_array *each = p->first; each; each = each->next) {
        json_open(&out, '[');
        json_put_string(&out, each->name);
        json_put_string(&out, lw_dtype_name(each->array->dtype));
        json_put_integers(&out, each->array->rank, each->array->shape);
        json_put_integer(&out, each->crc);
        json_close(&out, ']');
    }
    json_close(&out, ']');
    return json_writer_end(&out);
}

static void write_program(lw_scope *s, output *out, const lw_program *p) {
    size_t mark = lw_scope_mark(s);
    phrase version = {0};
    phrase_append(&version, "%d", p->info.version);
    const char *parts[PART_COUNT] = {[PART_VERSION] = version.chars,
                                     [PART_SIGNATURE] = signature_text(s, &p->info),
                                     [PART_GROUPS] = groups_text(s, &p->info),
                                     [PART_ARRAYS] = arrays_text(s, p),
                                     [PART_SIZES] = p->sizes,
                                     [PART_GRAPHS] = p->graphs,
                                     [PART_TREES] = p->trees};
    phrase checksum = checksum_of_parts(parts);
    parts[PART_CHECKSUM] = checksum.chars;
    text_pair metadata[PART_COUNT];
    for (int i = 0; i < PART_COUNT; i++) metadata[i] = (text_pair){part_keys[i], parts[i]};

    named_array *arrays = scope_allocate(s, p->array_count, sizeof *arrays), *next = arrays;
    for (const program_array *each = p->first; arrays && each; each = each->next) {
        bool is_large = array_bytes(each->array) >= SMALLEST_ALIGNED;
        *next++ = (named_array){each->name, each->array, is_large ? CACHE_LINE : 0};
    }
    if (arrays)
        safetensors_write(
            s, out,
            &(file_contents){p->array_count, PART_COUNT, arrays, metadata, .keeps_order = true});
    lw_scope_rewind(s, mark, NULL, 0);
}

void lw_program_save(lw_scope *s, const lw_program *p, const char *path) {
    if (!path) scope_fail(s, LW_ERROR_VALUE, "save: the path is NULL");
    if (!program_check(s, "save", p)) return;
    /* The checksums are those of the export. A file that fails them must not replace a good one. */
    for (const program_array *each = p->first; each && scope_ok(s); each = each->next)
        if (array_checksum(s, each->array) != each->crc)
            scope_fail(s, LW_ERROR_VALUE,
                       "save: array \"%s\" has changed since the export, or its file is corrupt; "
                       "export again to save new weights",
                       each->name);
    if (!scope_ok(s)) return;
    output out = output_to_file(s, path);
    write_program(s, &out, p);
    output_close(s, &out);
}

const void *lw_program_to_bytes(lw_scope *s, const lw_program *p, size_t *size) {
    if (!size) {
        scope_fail(s, LW_ERROR_VALUE, "lw_program_to_bytes: the place for the size is NULL");
        return NULL;
    }
    *size = 0;
    if (!program_check(s, "lw_program_to_bytes", p)) return NULL;
    output out = output_to_memory();
    write_program(s, &out, p);
    int64_t length = 0;
    const char *bytes = output_take(s, &out, &length);
    if (bytes) *size = (size_t)length;
    return bytes;
}
