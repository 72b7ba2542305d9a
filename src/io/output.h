/* Bytes being written: to a file that appears whole or not at all, or to memory. */
#ifndef LANEWISE_IO_OUTPUT_H
#define LANEWISE_IO_OUTPUT_H

#include "array/array.h"
#include "base/atomic_file.h"

typedef struct {
    int64_t position;
    atomic_file file;
    char *bytes; /* when it is not a file */
    int64_t size, capacity;
} output;

/* Each is ended by its own function below, also after an error. */
output output_to_file(lw_scope *s, const char *path);
static inline output output_to_memory(void) { return (output){0}; }

/* Puts the file in place if the scope is good, and else leaves the old one. */
void output_close(lw_scope *s, output *out);
/* What was written to memory, followed by a zero, for as long as the scope holds it; or NULL.
 * `size` may be NULL. */
char *output_take(lw_scope *s, output *out, int64_t *size);

/* These do nothing on a failed scope. */
void output_write(lw_scope *s, output *out, const void *bytes, int64_t size);
void output_fill(lw_scope *s, output *out, char byte, int64_t count);
/* A gap that this leaves must be written later. */
void output_seek(lw_scope *s, output *out, int64_t position);
/* The elements of a concrete array on any device, in row-major order. It can be cancelled. They are
 * added to `crc`, unless that is NULL. */
void output_array(lw_scope *s, output *out, lw_array *x, uint32_t *crc);

#endif
