/* Zip archives: members, each after a local header, and then a directory of them all. */
#ifndef LANEWISE_IO_ZIP_H
#define LANEWISE_IO_ZIP_H

#include "io/input.h"
#include "io/output.h"

typedef struct zip_member {
    const char *name;
    int64_t header_offset, data_offset;
    int64_t size, packed_size;
    uint32_t crc;
    bool is_deflated;
} zip_member;

typedef struct {
    int count;
    zip_member *members;
} zip_directory;

/* Each member lies within the file, apart from the others, and could expand to its size. All of it
 * belongs to the scope, and it is empty on error. */
zip_directory zip_read_directory(lw_scope *s, const input *source);

/* Writing, without compression. Given the names and the sizes, the first sets the offsets. The
 * caller writes the data there, in any order, and sets the checksums. The second writes the rest.
 */
void zip_place_members(lw_scope *s, zip_directory directory);
void zip_write_headers(lw_scope *s, output *out, zip_directory directory);

/* Each record's signature, and its size without the fields whose lengths it gives. */
enum {
    ZIP_LOCAL = 0x04034B50,
    ZIP_LOCAL_BYTES = 30,
    ZIP_ENTRY = 0x02014B50,
    ZIP_ENTRY_BYTES = 46,
    ZIP_END64 = 0x06064B50,
    ZIP_END64_BYTES = 56,
    ZIP_LOCATOR = 0x07064B50,
    ZIP_LOCATOR_BYTES = 20,
    ZIP_END = 0x06054B50,
    ZIP_END_BYTES = 22
};

/* The extra field that holds the numbers for which UINT32_MAX stands. */
enum { ZIP_EXTRA64 = 1 };

#endif
