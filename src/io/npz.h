/* NumPy's format for several arrays: a zip archive of .npy files. */
#ifndef LANEWISE_IO_NPZ_H
#define LANEWISE_IO_NPZ_H

#include "io/contents.h"
#include "io/zip.h"

catalog npz_read(lw_scope *s, input *source);
void npz_write(lw_scope *s, output *out, const file_contents *contents);

/* For arrays that arrive in pieces, and side by side. It belongs to the scope. */
typedef struct {
    output *out;
    zip_directory directory;
    int64_t *written; /* of each member */
} npz_writer;

/* Of each array it takes the name, the dtype and the shape. `tree` may be NULL. */
npz_writer npz_begin(lw_scope *s, output *out, int count, const stored_array *arrays,
                     const char *tree);
/* The next elements, in row-major order, of that array. */
void npz_append(lw_scope *s, npz_writer *w, int index, lw_array *elements);
/* Once every array is whole. */
void npz_end(lw_scope *s, const npz_writer *w);

#define TREE_MEMBER TREE_KEY ".json"

#endif
