#include "base/checked.h"
#include "io/json.h"
#include "io/safetensors.h"

enum { LEAST_DATA_ALIGNMENT = 64, WIDEST_PART = 8 };

typedef struct {
    int64_t padding, begin, end; /* within the data; the padding lies before `begin` */
} place;

typedef struct {
    const file_contents *contents;
    int *order;    /* in the file */
    place *places; /* in the order given */
    int64_t data_alignment;
} plan;

static int part_size(const named_array *each) {
    return dtype_size(dtype_real_part(each->array->dtype));
}

static void choose_order(const file_contents *contents, int *order) {
    for (int width = WIDEST_PART; width > 0; width /= 2)
        for (int i = 0; i < contents->count; i++)
            if (width == (contents->keeps_order ? 1 : part_size(&contents->arrays[i])))
                *order++ = i;
}

static plan make_plan(lw_scope *s, const file_contents *contents) {
    plan p = {contents, scope_allocate(s, contents->count, sizeof(int)),
              scope_allocate(s, contents->count, sizeof(place)), LEAST_DATA_ALIGNMENT};
    if (!p.order || !p.places) return p;
    choose_order(contents, p.order);
    int64_t end = 0;
    for (int i = 0; i < contents->count && scope_ok(s); i++) {
        const named_array *each = &contents->arrays[p.order[i]];
        int64_t size = array_bytes(each->array);
        int64_t alignment = larger(each->alignment, part_size(each));
        int64_t begin = round_up(end, alignment);
        p.places[p.order[i]] = (place){begin - end, begin, saturating_add(begin, size)};
        end = p.places[p.order[i]].end;
        p.data_alignment = larger(p.data_alignment, alignment);
        if (end == INT64_MAX) scope_fail(s, LW_ERROR_VALUE, "the arrays are too large for a file");
        if (strcmp(each->name, METADATA_NAME) == 0 || is_padding_name(each->name))
            scope_fail(s, LW_ERROR_VALUE, "the name \"%.100s\" is reserved", each->name);
    }
    return p;
}

/* NULL if the file is plain safetensors. */
static const char *describe_additions(lw_scope *s, const plan *p) {
    bool has_any = false;
    json_writer w = json_writer_begin(s);
    json_open(&w, '{');
    json_key(&w, "version");
    json_put_integer(&w, CONTAINER_VERSION);
    json_key(&w, "complex128");
    json_open(&w, '[');
    for (int i = 0; i < p->contents->count; i++) {
        bool is_complex = p->contents->arrays[i].array->dtype == LW_COMPLEX128;
        if (is_complex) json_put_string(&w, p->contents->arrays[i].name);
        has_any |= is_complex || p->places[i].padding > 0;
    }
    json_close(&w, ']');
    json_close(&w, '}');
    const char *text = json_writer_end(&w);
    return has_any ? text : NULL;
}

static void put_metadata(json_writer *w, const file_contents *contents, const char *additions) {
    if (contents->metadata_count == 0 && !additions) return;
    json_key(w, METADATA_NAME);
    json_open(w, '{');
    for (int i = 0; i < contents->metadata_count; i++) {
        json_key(w, contents->metadata[i].key);
        json_put_string(w, contents->metadata[i].value);
    }
    if (additions) {
        json_key(w, CONTAINER_KEY);
        json_put_string(w, additions);
    }
    json_close(w, '}');
}

static void put_entry(json_writer *w, const stored_array *stored) {
    json_key(w, stored->name);
    json_open(w, '{');
    json_key(w, "dtype");
    json_put_string(w, safetensors_dtypes[stored->dtype]);
    json_key(w, "shape");
    json_open(w, '[');
    for (int i = 0; i < stored->rank; i++) json_put_integer(w, stored->shape[i]);
    if (stored->dtype == LW_COMPLEX128) json_put_integer(w, 2);
    json_close(w, ']');
    json_key(w, "data_offsets");
    json_put_integers(w, 2, (int64_t[]){stored->offset, stored->offset + stored->size});
    json_close(w, '}');
}

static const char *make_header(lw_scope *s, const plan *p) {
    json_writer w = json_writer_begin(s);
    json_open(&w, '{');
    put_metadata(&w, p->contents, describe_additions(s, p));
    for (int i = 0; i < p->contents->count; i++) {
        place at = p->places[i];
        if (at.padding > 0) {
            phrase name = {0};
            phrase_append(&name, PADDING_PREFIX "%d", i);
            put_entry(&w, &(stored_array){name.chars, LW_UINT8, 1, &at.padding,
                                          .offset = at.begin - at.padding, .size = at.padding});
        }
        const lw_array *x = p->contents->arrays[i].array;
        put_entry(&w, &(stored_array){p->contents->arrays[i].name, x->dtype, x->rank, x->shape,
                                      .offset = at.begin, .size = at.end - at.begin});
    }
    json_close(&w, '}');
    return json_writer_end(&w);
}

void safetensors_write(lw_scope *s, output *out, const file_contents *contents) {
    if (!contents_check(s, contents)) return;
    plan p = make_plan(s, contents);
    if (!scope_ok(s) || !p.order || !p.places) return;
    const char *header = make_header(s, &p);
    int64_t used = (int64_t)strlen(header);
    int64_t length = round_up(LENGTH_BYTES + used, p.data_alignment) - LENGTH_BYTES;
    json_check_size(s, "the header", (uint64_t)length);
    output_write(s, out, &length, LENGTH_BYTES);
    output_write(s, out, header, used);
    output_fill(s, out, ' ', length - used);
    for (int i = 0; i < contents->count; i++) {
        output_fill(s, out, 0, p.places[p.order[i]].padding);
        output_array(s, out, contents->arrays[p.order[i]].array, NULL);
    }
}
