/* The safetensors format: the length of a JSON header, the header, and the arrays with no gaps.
 * What it lacks, complex128 and alignment, is added in a way that other readers can open, and that
 * docs/files.md describes. Reading undoes both. */
#ifndef LANEWISE_IO_SAFETENSORS_H
#define LANEWISE_IO_SAFETENSORS_H

#include "io/catalog.h"
#include "io/output.h"

typedef struct {
    const char *name;
    lw_array *array; /* concrete, with any strides, on any device */
    int alignment;   /* in the file: a power of two, or 0 for what the dtype needs */
} named_array;

typedef struct {
    int count, metadata_count;
    const named_array *arrays;
    const text_pair *metadata;
    /* Whether the data must lie in the order given, which may take padding. Otherwise the widest
     * dtypes come first, which takes none. The header always has the order given. */
    bool keeps_order;
} file_contents;

/* To a new output. A name that repeats, or is reserved, is an error. */
void safetensors_write(lw_scope *s, output *out, const file_contents *contents);

/* As catalog_read, for a file that must be of this format. */
catalog safetensors_read(lw_scope *s, input *source);

#endif
