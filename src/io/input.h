/* Bytes to read: a file, or memory that stands for one. */
#ifndef LANEWISE_IO_INPUT_H
#define LANEWISE_IO_INPUT_H

#include "array/array.h"

/* It belongs to the scope, and is closed with it. */
typedef struct {
    object header;
    int64_t size;
    int descriptor;    /* -1 for memory */
    const char *bytes; /* NULL for a file */
    lw_array *mapped;  /* once input_map has been called */
    char path[];
} input;

/* Both are NULL on error. The bytes are borrowed for as long as the input lasts. */
input *input_open(lw_scope *s, const char *path);
input *input_of_bytes(lw_scope *s, const void *bytes, int64_t size);

/* Closes the file before its scope ends. What has been mapped stays. NULL is harmless. */
void input_close(input *in);

/* Whether that range is there. If not, the error says that the file is cut short within `what`. */
bool input_holds(lw_scope *s, const input *in, const char *what, int64_t offset, int64_t size);
/* The same, and copies it. A long read can be cancelled. */
bool input_read(lw_scope *s, const input *in, const char *what, int64_t offset, int64_t size,
                void *destination);
/* The same, into memory of the scope that ends with an extra zero. NULL on error. */
char *input_text(lw_scope *s, const input *in, const char *what, int64_t offset, int64_t size);

/* All the bytes, as a uint8 array that belongs to the input and whose buffer may outlive it. A file
 * is mapped, and memory is copied, once. */
const lw_array *input_map(lw_scope *s, input *in);

/* Errors about contents do not say which file. Whoever began the work, on a scope that was good,
 * ends it with this, which puts "operation: path: " before such an error. Returns scope_ok. */
bool blame_file(lw_scope *s, const char *operation, const char *path);

#endif
