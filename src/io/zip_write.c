/* Every member is zip64, so that small files take the same path as large ones, and has the same
 * date, so that equal arrays give equal files. */
#include <string.h>

#include "base/checked.h"
#include "io/zip.h"

enum { ZIP64_VERSION = 45, MADE_ON_UNIX = 3 << 8, NAME_IS_UTF8 = 1 << 11, JANUARY_1_1980 = 0x21 };
enum { LOCAL_EXTRA_BYTES = 4 + 2 * 8, ENTRY_EXTRA_BYTES = 4 + 3 * 8, READABLE_FILE = 0100644 };

typedef struct {
    int width;
    int64_t value;
} field;

/* The list ends at a width of 0. */
static void put_fields(lw_scope *s, output *out, const field *fields) {
    for (; fields->width; fields++) output_write(s, out, &fields->value, fields->width);
}
#define PUT(s, out, ...) put_fields(s, out, (field[]){__VA_ARGS__, {0}})

static int64_t name_length(const zip_member *member) { return (int64_t)strlen(member->name); }

void zip_place_members(lw_scope *s, zip_directory directory) {
    int64_t end = 0;
    for (int i = 0; i < directory.count && scope_ok(s); i++) {
        zip_member *member = &directory.members[i];
        if (name_length(member) > UINT16_MAX)
            scope_fail(s, LW_ERROR_VALUE, "the name \"%.60s...\" is beyond zip's limit of %d bytes",
                       member->name, UINT16_MAX);
        member->header_offset = end;
        member->data_offset =
            saturating_add(end, ZIP_LOCAL_BYTES + name_length(member) + LOCAL_EXTRA_BYTES);
        end = saturating_add(member->data_offset, member->size);
        if (end == INT64_MAX) scope_fail(s, LW_ERROR_VALUE, "the arrays are too large for a file");
    }
}

/* What a local header and an entry of the directory have in common. */
static void put_description(lw_scope *s, output *out, const zip_member *member, int extra_bytes) {
    PUT(s, out, {2, ZIP64_VERSION}, {2, NAME_IS_UTF8}, {2, 0} /* method */, {2, 0} /* time */,
        {2, JANUARY_1_1980}, {4, member->crc}, {4, UINT32_MAX}, {4, UINT32_MAX},
        {2, name_length(member)}, {2, extra_bytes});
}

static void put_name_and_sizes(lw_scope *s, output *out, const zip_member *member,
                               int extra_bytes) {
    output_write(s, out, member->name, name_length(member));
    PUT(s, out, {2, ZIP_EXTRA64}, {2, extra_bytes - 4}, {8, member->size}, {8, member->size});
}

static void put_entry(lw_scope *s, output *out, const zip_member *member) {
    PUT(s, out, {4, ZIP_ENTRY}, {2, MADE_ON_UNIX | ZIP64_VERSION});
    put_description(s, out, member, ENTRY_EXTRA_BYTES);
    PUT(s, out, {6, 0} /* comment, disk, text flag */, {4, (int64_t)READABLE_FILE << 16},
        {4, UINT32_MAX});
    put_name_and_sizes(s, out, member, ENTRY_EXTRA_BYTES);
    PUT(s, out, {8, member->header_offset});
}

static void put_end(lw_scope *s, output *out, int64_t count, int64_t start) {
    int64_t end = out->position;
    if (count > 0) { /* NumPy knows an empty archive by its first record */
        PUT(s, out, {4, ZIP_END64}, {8, ZIP_END64_BYTES - 12}, {2, ZIP64_VERSION},
            {2, ZIP64_VERSION}, {8, 0} /* disks */, {8, count}, {8, count}, {8, end - start},
            {8, start});
        PUT(s, out, {4, ZIP_LOCATOR}, {4, 0}, {8, end}, {4, 1} /* disks in all */);
    }
    count = smaller(count, UINT16_MAX);
    PUT(s, out, {4, ZIP_END}, {4, 0} /* disks */, {2, count}, {2, count},
        {4, smaller(end - start, UINT32_MAX)}, {4, smaller(start, UINT32_MAX)},
        {2, 0} /* comment */);
}

void zip_write_headers(lw_scope *s, output *out, zip_directory directory) {
    if (!scope_ok(s)) return;
    int64_t end = 0;
    for (int i = 0; i < directory.count; i++) {
        const zip_member *member = &directory.members[i];
        output_seek(s, out, member->header_offset);
        PUT(s, out, {4, ZIP_LOCAL});
        put_description(s, out, member, LOCAL_EXTRA_BYTES);
        put_name_and_sizes(s, out, member, LOCAL_EXTRA_BYTES);
        end = member->data_offset + member->size;
    }
    output_seek(s, out, end);
    for (int i = 0; i < directory.count; i++) put_entry(s, out, &directory.members[i]);
    put_end(s, out, directory.count, end);
}
