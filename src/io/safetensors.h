/* The safetensors format: the length of a JSON header, the header, and the arrays with no gaps.
 * What it lacks, complex128 and alignment, is added in a way that other readers can open, and that
 * docs/files.md describes. Reading undoes both. */
#ifndef LANEWISE_IO_SAFETENSORS_H
#define LANEWISE_IO_SAFETENSORS_H

#include <string.h>

#include "io/contents.h"

/* To a new output. A name that repeats, or is reserved, is an error. */
void safetensors_write(lw_scope *s, output *out, const file_contents *contents);

/* As catalog_read, for a file that must be of this format. */
catalog safetensors_read(lw_scope *s, input *source);

/* What those two share. */

#define METADATA_NAME "__metadata__"
#define CONTAINER_KEY "lanewise.container"
#define PADDING_PREFIX "lanewise.padding."
enum { CONTAINER_VERSION = 1, LENGTH_BYTES = 8 };

/* complex128 has that of its parts. */
extern const char *const safetensors_dtypes[DTYPE_COUNT];

static inline bool is_padding_name(const char *name) {
    return strncmp(name, PADDING_PREFIX, strlen(PADDING_PREFIX)) == 0;
}

#endif
