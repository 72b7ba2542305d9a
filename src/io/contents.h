/* What is to be written to a file, whatever its format. */
#ifndef LANEWISE_IO_CONTENTS_H
#define LANEWISE_IO_CONTENTS_H

#include "io/catalog.h"
#include "io/output.h"

typedef struct {
    const char *name;
    lw_array *array; /* concrete, with any strides, on any device */
    int alignment;   /* in a safetensors file: a power of two, or 0 for what the dtype needs */
} named_array;

typedef struct {
    int count, metadata_count;
    const named_array *arrays;
    const text_pair *metadata; /* a .npz file keeps only TREE_KEY, and a .npy file nothing */
    /* Whether the data of a safetensors file must lie in the order given, which may take padding.
     * Otherwise the widest dtypes come first, which takes none. The header has the order given. */
    bool keeps_order;
} file_contents;

/* That the arrays have values, and distinct names in UTF-8. */
bool contents_check(lw_scope *s, const file_contents *contents);

/* Returns false for an extension that names no format. */
bool format_of_path(const char *path, file_format *format);
/* To a new output. */
void contents_write(lw_scope *s, output *out, file_format format, const file_contents *contents);
/* With the contract of lw_save. */
void contents_save(lw_scope *s, const char *path, const file_contents *contents);

#endif
