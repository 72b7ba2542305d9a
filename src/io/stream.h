/* Reading from first to last: a whole file, or a member of a zip archive. */
#ifndef LANEWISE_IO_STREAM_H
#define LANEWISE_IO_STREAM_H

#include "io/inflate.h"
#include "io/zip.h"

/* After an error, the functions do nothing. */
typedef struct {
    const input *source;
    const zip_member *member; /* NULL for the whole file */
    int64_t position, size;
    uint32_t crc;
    inflater *deflated; /* it belongs to the scope, and is large */
} stream;

stream stream_open(lw_scope *s, const input *source, const zip_member *member);

/* As input_holds and input_read, for the next bytes. */
bool stream_holds(lw_scope *s, const stream *bytes, const char *what, int64_t size);
bool stream_read(lw_scope *s, stream *bytes, const char *what, int64_t size, void *destination);
void stream_skip(lw_scope *s, stream *bytes, int64_t size);

/* Compares the checksum of a member that has been read to its end. */
void stream_verify(lw_scope *s, const stream *bytes);

#endif
