#include "io/stream.h"

#include <inttypes.h>

#include "base/checked.h"
#include "io/bytes.h"
#include "io/crc32.h"

stream stream_open(lw_scope *s, const input *source, const zip_member *member) {
    stream bytes = {source, member, .size = member ? member->size : source->size};
    if (member && member->is_deflated)
        bytes.deflated = inflater_open(s, source, member->data_offset, member->packed_size);
    return bytes;
}

bool stream_holds(lw_scope *s, const stream *bytes, const char *what, int64_t size) {
    if (!bytes->member) return input_holds(s, bytes->source, what, bytes->position, size);
    if (size > bytes->size - bytes->position)
        scope_fail(s, LW_ERROR_VALUE,
                   "it is truncated: it has %" PRId64 " bytes, but %s ends at byte %" PRId64,
                   bytes->size, what, saturating_add(bytes->position, size));
    return scope_ok(s);
}

bool stream_read(lw_scope *s, stream *bytes, const char *what, int64_t size, void *destination) {
    if (!stream_holds(s, bytes, what, size)) return false;
    const zip_member *member = bytes->member;
    int64_t base = member ? member->data_offset : 0;
    for (char *next = destination; size > 0 && may_go_on(s);) {
        int64_t piece = smaller(size, PIECE_BYTES);
        if (!member || !bytes->deflated)
            input_read(s, bytes->source, what, base + bytes->position, piece, next);
        else if (!inflater_read(s, bytes->deflated, piece, next))
            scope_fail(s, LW_ERROR_VALUE, "the compressed data of %.100s are corrupt",
                       member->name);
        if (member && scope_ok(s)) bytes->crc = crc32_update(bytes->crc, next, piece);
        bytes->position += piece;
        next += piece;
        size -= piece;
    }
    return scope_ok(s);
}

void stream_skip(lw_scope *s, stream *bytes, int64_t size) {
    char skipped[512];
    if (!bytes->member) bytes->position += size;
    for (; bytes->member && size > 0 && scope_ok(s); size -= COUNT_OF(skipped))
        stream_read(s, bytes, "the header", smaller(size, COUNT_OF(skipped)), skipped);
}

void stream_verify(lw_scope *s, const stream *bytes) {
    if (bytes->member && bytes->crc != bytes->member->crc)
        scope_fail(s, LW_ERROR_VALUE,
                   "%.100s is corrupt: its CRC-32 is %08" PRIx32 ", but should be %08" PRIx32,
                   bytes->member->name, bytes->crc, bytes->member->crc);
}
