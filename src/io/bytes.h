/* What reading and writing share: little-endian numbers, and work in pieces. */
#ifndef LANEWISE_IO_BYTES_H
#define LANEWISE_IO_BYTES_H

#include <string.h>

#include "base/scope.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are stored as they lie");

/* So much stays in cache between being moved and being checked. */
enum { PIECE_BYTES = 256 << 10 };

/* Of up to 8 bytes. */
static inline uint64_t little_endian(const char *bytes, size_t width) {
    uint64_t number = 0;
    memcpy(&number, bytes, width);
    return number;
}

static inline bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

/* Asked before each piece. */
static inline bool may_go_on(lw_scope *s) {
    if (scope_ok(s)) scope_poll(s);
    return scope_continues(s);
}

/* Lets an interpreter's other threads run while that many bytes are moved. These do not nest. */
static inline void begin_transfer(lw_scope *s, int64_t size) {
    if (size >= PIECE_BYTES) begin_long_work(s);
}
static inline void end_transfer(lw_scope *s, int64_t size) {
    if (size >= PIECE_BYTES) end_long_work(s);
}

#endif
