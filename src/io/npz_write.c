#include <string.h>

#include "base/checked.h"
#include "io/crc32.h"
#include "io/npy.h"
#include "io/npz.h"

static zip_member plan_member(lw_scope *s, stored_array planned) {
    size_t size = strlen(planned.name) + sizeof ".npy";
    char *name = scope_allocate(s, (int64_t)size, 1);
    if (!name || !stored_array_measure(s, &planned)) return (zip_member){""};
    snprintf(name, size, "%s.npy", planned.name);
    int header_length = npy_make_header(planned.dtype, planned.rank, planned.shape).length;
    return (zip_member){name, .size = saturating_add(planned.size, header_length)};
}

static void begin_member(lw_scope *s, npz_writer *w, int index, const char *bytes, int64_t size) {
    zip_member *member = &w->directory.members[index];
    output_seek(s, w->out, member->data_offset);
    output_write(s, w->out, bytes, size);
    member->crc = crc32_update(0, bytes, size);
    w->written[index] = size;
}

npz_writer npz_begin(lw_scope *s, output *out, int count, const stored_array *arrays,
                     const char *tree) {
    int members = count + (tree != NULL);
    npz_writer w = {out,
                    {members, scope_allocate(s, members, sizeof(zip_member))},
                    scope_allocate(s, members, sizeof(int64_t))};
    if (!w.directory.members || !w.written) return w;
    for (int i = 0; i < count; i++) w.directory.members[i] = plan_member(s, arrays[i]);
    if (tree) w.directory.members[count] = (zip_member){TREE_MEMBER, .size = (int64_t)strlen(tree)};
    zip_place_members(s, w.directory);
    for (int i = 0; i < count; i++) {
        npy_header header = npy_make_header(arrays[i].dtype, arrays[i].rank, arrays[i].shape);
        begin_member(s, &w, i, header.bytes, header.length);
    }
    if (tree) begin_member(s, &w, count, tree, w.directory.members[count].size);
    return w;
}

void npz_append(lw_scope *s, npz_writer *w, int index, lw_array *elements) {
    if (!scope_ok(s)) return;
    zip_member *member = &w->directory.members[index];
    output_seek(s, w->out, member->data_offset + w->written[index]);
    output_array(s, w->out, elements, &member->crc);
    w->written[index] = w->out->position - member->data_offset;
}

void npz_end(lw_scope *s, const npz_writer *w) { zip_write_headers(s, w->out, w->directory); }

void npz_write(lw_scope *s, output *out, const file_contents *contents) {
    if (!contents_check(s, contents)) return;
    stored_array *plans = scope_allocate(s, contents->count, sizeof *plans);
    if (!plans) return;
    for (int i = 0; i < contents->count; i++) {
        const lw_array *x = contents->arrays[i].array;
        plans[i] = (stored_array){contents->arrays[i].name, x->dtype, x->rank, x->shape};
    }
    const char *tree = NULL;
    for (int i = 0; i < contents->metadata_count; i++)
        if (strcmp(contents->metadata[i].key, TREE_KEY) == 0) tree = contents->metadata[i].value;
    npz_writer w = npz_begin(s, out, contents->count, plans, tree);
    for (int i = 0; i < contents->count; i++) npz_append(s, &w, i, contents->arrays[i].array);
    npz_end(s, &w);
}
