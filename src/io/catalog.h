/* What a file of arrays holds, whatever its format. Making one reads and checks headers only. */
#ifndef LANEWISE_IO_CATALOG_H
#define LANEWISE_IO_CATALOG_H

#include "io/input.h"

typedef enum { FORMAT_NPY, FORMAT_NPZ, FORMAT_SAFETENSORS } file_format;

typedef struct {
    const char *name; /* "" in a .npy file */
    lw_dtype dtype;
    int rank;
    const int64_t *shape;
    bool is_column_major, is_byte_swapped;
    int64_t offset, size;            /* in bytes, within the member or else the file */
    const struct zip_member *member; /* NULL unless in a .npz file */
} stored_array;

typedef struct {
    const char *key, *value;
} text_pair;

/* All of it belongs to the scope. */
typedef struct {
    input *source;
    file_format format;
    int count, metadata_count;
    stored_array *arrays; /* in the order of the header; no name repeats */
    text_pair *metadata;
    const stored_array **by_name;
} catalog;

/* The format is told by the first bytes. On error, also of a NULL input, the catalog is empty. */
catalog catalog_read(lw_scope *s, input *source);

/* The metadata that says how the arrays nest. */
#define TREE_KEY "lanewise.tree"

/* "npy", "npz" or "safetensors". */
const char *format_name(file_format format);

/* Both are NULL if there is none. The first takes logarithmic time. */
const stored_array *catalog_find(const catalog *c, const char *name);
const char *catalog_metadata(const catalog *c, const char *key);

/* An array with memory of its own, so that nothing that happens to the file can change it. */
lw_array *catalog_load(lw_scope *s, const catalog *c, const stored_array *stored);
/* An array of a safetensors file, over the file's mapping, which it keeps alive. It is a copy only
 * if it is misaligned, or holds a bool that is neither 0 nor 1. */
lw_array *catalog_map(lw_scope *s, const catalog *c, const stored_array *stored);

/* The box of that shape whose first element is at `start`, of an array that is not in a zip member.
 * It takes little more memory than the box. */
lw_array *catalog_load_box(lw_scope *s, const catalog *c, const stored_array *stored,
                           const int64_t *start, const int64_t *shape);

/* For the reader of each format. */

/* Sets the size from the dtype and the shape. Returns false if that could not be addressed. */
bool stored_array_measure(lw_scope *s, stored_array *stored);
/* Makes `by_name`, and refuses a name that repeats. After an error it empties the catalog. */
void catalog_index(lw_scope *s, catalog *c);

#endif
