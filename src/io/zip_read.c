/* The directory is trusted over the local headers, which lack the sizes if the archive was written
 * to a pipe. The offsets within records are those of PKWARE's APPNOTE, section 4.3. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/checked.h"
#include "io/bytes.h"
#include "io/zip.h"

enum { LARGEST_DIRECTORY = 100 * 1000 * 1000, BEST_DEFLATE_RATIO = 1032 };
enum { STORED = 0, DEFLATED = 8, IS_ENCRYPTED = 1 };

/* Numbers of 2^63 or more become negative, and fail the checks of ranges. */
static int64_t field(const char *record, int offset, size_t width) {
    return (int64_t)little_endian(record + offset, width);
}

static bool corrupt_if(lw_scope *s, bool condition, const char *fault) {
    if (condition) scope_fail(s, LW_ERROR_VALUE, "the zip archive is corrupt: %s", fault);
    return condition || !scope_ok(s);
}

typedef struct {
    int64_t count, size, offset;
} directory_place;

static directory_place read_end64(lw_scope *s, const input *source, const char *locator) {
    char end[ZIP_END64_BYTES];
    if (!input_read(s, source, "the zip64 record", field(locator, 8, 8), sizeof end, end) ||
        corrupt_if(s, field(end, 0, 4) != ZIP_END64, "its zip64 record is missing"))
        return (directory_place){0};
    return (directory_place){field(end, 32, 8), field(end, 40, 8), field(end, 48, 8)};
}

/* The last record may be followed by a comment. */
static directory_place find_directory(lw_scope *s, const input *source) {
    int64_t size = smaller(source->size, ZIP_LOCATOR_BYTES + ZIP_END_BYTES + UINT16_MAX);
    const char *tail = input_text(s, source, "its end", source->size - size, size);
    for (int64_t at = size - ZIP_END_BYTES; tail && at >= 0; at--) {
        const char *end = tail + at;
        if (field(end, 0, 4) != ZIP_END || field(end, 20, 2) > size - at - ZIP_END_BYTES) continue;
        if (at >= ZIP_LOCATOR_BYTES && field(end, -ZIP_LOCATOR_BYTES, 4) == ZIP_LOCATOR)
            return read_end64(s, source, end - ZIP_LOCATOR_BYTES);
        return (directory_place){field(end, 10, 2), field(end, 12, 4), field(end, 16, 4)};
    }
    scope_fail(s, LW_ERROR_VALUE, "the file is truncated: its zip directory is missing");
    return (directory_place){0};
}

static void read_extras(lw_scope *s, const char *extra, int64_t size, zip_member *member) {
    for (int64_t length; size >= 4; extra += 4 + length, size -= 4 + length) {
        length = field(extra, 2, 2);
        if (corrupt_if(s, 4 + length > size, "an extra field is too long")) return;
        if (field(extra, 0, 2) != ZIP_EXTRA64) continue;
        int64_t *numbers[] = {&member->size, &member->packed_size, &member->header_offset};
        for (int i = 0, used = 0; i < COUNT_OF(numbers); i++) {
            if (*numbers[i] != UINT32_MAX) continue;
            if (corrupt_if(s, used + 8 > length, "a zip64 field is too short")) return;
            *numbers[i] = field(extra, 4 + used, 8);
            used += 8;
        }
    }
}

/* Returns the length of the entry, which has `room` bytes to lie in. */
static int64_t read_entry(lw_scope *s, const char *entry, int64_t room, zip_member *member) {
    if (corrupt_if(s, room < ZIP_ENTRY_BYTES || field(entry, 0, 4) != ZIP_ENTRY,
                   "its directory lacks an entry"))
        return 0;
    int64_t name_length = field(entry, 28, 2), extra_length = field(entry, 30, 2);
    int64_t length = ZIP_ENTRY_BYTES + name_length + extra_length + field(entry, 32, 2);
    char *name = scope_allocate(s, name_length + 1, 1);
    if (corrupt_if(s, length > room, "an entry of its directory is too long") || !name) return 0;
    memcpy(name, entry + ZIP_ENTRY_BYTES, (size_t)name_length);
    corrupt_if(s, (int64_t)strlen(name) != name_length, "a name holds a null character");

    int64_t method = field(entry, 10, 2);
    *member = (zip_member){name,
                           .header_offset = field(entry, 42, 4),
                           .size = field(entry, 24, 4),
                           .packed_size = field(entry, 20, 4),
                           .crc = (uint32_t)field(entry, 16, 4),
                           .is_deflated = method == DEFLATED};
    read_extras(s, entry + ZIP_ENTRY_BYTES + name_length, extra_length, member);
    if (field(entry, 8, 2) & IS_ENCRYPTED)
        scope_fail(s, LW_ERROR_VALUE, "%.100s is encrypted", name);
    if (method != STORED && method != DEFLATED)
        scope_fail(s, LW_ERROR_VALUE,
                   "%.100s is compressed by zip's method %" PRId64 "; only deflate is read", name,
                   method);
    int64_t most = saturating_multiply(member->packed_size, BEST_DEFLATE_RATIO);
    corrupt_if(s,
               member->is_deflated ? member->size < 0 || member->size > most
                                   : member->size != member->packed_size,
               "a member's two sizes disagree");
    return length;
}

static void find_data(lw_scope *s, const input *source, zip_member *member) {
    size_t mark = lw_scope_mark(s);
    int64_t name_length = (int64_t)strlen(member->name), known = ZIP_LOCAL_BYTES + name_length;
    const char *local = input_text(s, source, "a member's header", member->header_offset, known);
    if (local &&
        !corrupt_if(s,
                    field(local, 0, 4) != ZIP_LOCAL || field(local, 26, 2) != name_length ||
                        strcmp(local + ZIP_LOCAL_BYTES, member->name) != 0,
                    "a member's header disagrees with the directory"))
        member->data_offset = member->header_offset + known + field(local, 28, 2);
    input_holds(s, source, "a member", member->data_offset, member->packed_size);
    lw_scope_rewind(s, mark, NULL, 0);
}

static int compare_offsets(const void *a, const void *b) {
    int64_t first = ((const zip_member *)a)->header_offset;
    int64_t second = ((const zip_member *)b)->header_offset;
    return (first > second) - (first < second);
}

zip_directory zip_read_directory(lw_scope *s, const input *source) {
    directory_place place = find_directory(s, source);
    if (place.size > LARGEST_DIRECTORY)
        scope_fail(s, LW_ERROR_VALUE,
                   "the zip directory has %" PRId64 " bytes, beyond the limit of %d", place.size,
                   LARGEST_DIRECTORY);
    const char *entries = input_text(s, source, "the zip directory", place.offset, place.size);
    if (!entries || corrupt_if(s, place.count < 0 || place.count > place.size / ZIP_ENTRY_BYTES,
                               "its directory is too short"))
        return (zip_directory){0};
    zip_member *members = scope_allocate(s, place.count, sizeof *members);
    int64_t used = 0;
    for (int i = 0; members && i < place.count && may_go_on(s); i++)
        used += read_entry(s, entries + used, place.size - used, &members[i]);
    if (corrupt_if(s, used != place.size, "its directory is too long") || !members)
        return (zip_directory){0};

    /* Members that shared their data could expand a small file without limit. */
    qsort(members, (size_t)place.count, sizeof *members, compare_offsets);
    for (int i = 0; i < place.count && scope_ok(s); i++) {
        find_data(s, source, &members[i]);
        int64_t next = i + 1 < place.count ? members[i + 1].header_offset : place.offset;
        if (scope_ok(s))
            corrupt_if(s, members[i].data_offset + members[i].packed_size > next,
                       "its members overlap");
    }
    return scope_ok(s) ? (zip_directory){(int)place.count, members} : (zip_directory){0};
}
