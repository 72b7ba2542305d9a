/* NumPy's format for one array: a header that spells a Python dict, and then the elements. */
#ifndef LANEWISE_IO_NPY_H
#define LANEWISE_IO_NPY_H

#include "io/contents.h"
#include "io/stream.h"

#define NPY_MAGIC "\x93NUMPY"

catalog npy_read(lw_scope *s, input *source);
void npy_write(lw_scope *s, output *out, const file_contents *contents);

/* Leaves the stream at the elements, which are all there. `shape` has room for LW_MAX_RANK sizes,
 * and the result points to it. */
stored_array npy_read_header(lw_scope *s, stream *bytes, int64_t *shape);

typedef struct {
    int length;
    char bytes[192 + 21 * LW_MAX_RANK];
} npy_header;

/* Of a row-major array. */
npy_header npy_make_header(lw_dtype dtype, int rank, const int64_t *shape);

/* The letter of the kind in NumPy's name for a dtype, as in "<f8". */
char npy_letter(lw_dtype dtype);

#endif
