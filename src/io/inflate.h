/* Expanding deflated data with zlib, which is opened when it is first needed. */
#ifndef LANEWISE_IO_INFLATE_H
#define LANEWISE_IO_INFLATE_H

#include "io/input.h"

typedef struct inflater inflater;

/* Over that range of the input. It belongs to the scope, and is NULL on error. */
inflater *inflater_open(lw_scope *s, const input *source, int64_t offset, int64_t size);

/* The next `size` bytes, at most 2^31. Returns false if the data are corrupt or end before that,
 * which is for the caller to report. */
bool inflater_read(lw_scope *s, inflater *z, int64_t size, char *destination);

#endif
