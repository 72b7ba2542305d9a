#include <inttypes.h>
#include <string.h>

#include "io/bytes.h"
#include "io/json.h"
#include "io/npy.h"
#include "io/npz.h"

static stored_array read_array_header(lw_scope *s, const input *source, const zip_member *member) {
    size_t mark = lw_scope_mark(s);
    int64_t shape[LW_MAX_RANK];
    stream bytes = stream_open(s, source, member);
    stored_array stored = npy_read_header(s, &bytes, shape);
    lw_scope_rewind(s, mark, NULL, 0);
    if (scope_ok(s) && stored.offset + stored.size < member->size)
        scope_fail(s, LW_ERROR_VALUE, "it is corrupt: %" PRId64 " bytes follow its data",
                   member->size - stored.offset - stored.size);
    if (!blame_file(s, "in the archive", member->name)) return (stored_array){0};

    size_t name_length = strlen(member->name) - strlen(".npy");
    char *name = scope_allocate(s, (int64_t)name_length + 1, 1);
    int64_t *kept = scope_allocate(s, stored.rank, sizeof *kept);
    if (!name || !kept) return (stored_array){0};
    snprintf(name, name_length + 1, "%.*s", (int)name_length, member->name);
    shape_copy(kept, stored.rank, shape);
    stored.name = name;
    stored.shape = kept;
    return stored;
}

static void read_tree(lw_scope *s, const zip_member *member, catalog *c) {
    if (c->metadata) scope_fail(s, LW_ERROR_VALUE, "two members have the name " TREE_MEMBER);
    if (!json_check_size(s, TREE_MEMBER, (uint64_t)member->size)) return;
    char *text = scope_allocate(s, member->size + 1, 1);
    stream bytes = stream_open(s, c->source, member);
    stream_read(s, &bytes, "the tree", member->size, text);
    stream_verify(s, &bytes);
    c->metadata = scope_allocate(s, 1, sizeof *c->metadata);
    if (c->metadata) c->metadata[c->metadata_count++] = (text_pair){TREE_KEY, text};
}

/* For each file that it zips, macOS adds a namesake such as __MACOSX/._x.npy. */
static bool is_array(const char *name) {
    bool is_namesake = strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0 && strstr(name, "/._");
    return ends_with(name, ".npy") && !is_namesake;
}

catalog npz_read(lw_scope *s, input *source) {
    zip_directory directory = zip_read_directory(s, source);
    catalog c = {source, FORMAT_NPZ,
                 .arrays = scope_allocate(s, directory.count, sizeof(stored_array))};
    for (int i = 0; i < directory.count && scope_ok(s); i++) {
        const zip_member *member = &directory.members[i];
        if (is_array(member->name))
            c.arrays[c.count++] = read_array_header(s, source, member);
        else if (strcmp(member->name, TREE_MEMBER) == 0)
            read_tree(s, member, &c);
        else if (ends_with(member->name, ".pkl"))
            scope_fail(s, LW_ERROR_VALUE, "%.100s is pickled, and unpickling could run any code",
                       member->name);
    }
    if (directory.count > 0 && c.count + c.metadata_count == 0)
        scope_fail(s, LW_ERROR_VALUE, "the zip archive holds no .npy file");
    catalog_index(s, &c);
    return c;
}
