/* Arrays in .npy, .npz and .safetensors files.
 *
 * What the system refuses is LW_ERROR_FILE. A file that is truncated, corrupt, pickled or too new
 * is LW_ERROR_VALUE. The arrays of a tree that Python saved are named by their paths, such as
 * "layers.0.weight". */
#ifndef LANEWISE_FILES_H
#define LANEWISE_FILES_H

#include "array.h"

/* In the format that the extension names. The names are distinct, and in UTF-8. A .npy file holds
 * one array and no name, so there `names` may be NULL. The arrays may be on any device. The file is
 * replaced in one step, so whatever goes wrong, the old one stays whole. */
LW_API void lw_save(lw_scope *s, const char *path, int count, const char *const *names,
                    lw_array *const *arrays);

/* All of it belongs to the scope. After an error the count is 0. */
typedef struct {
    int count;
    const char *const *names; /* "" for the array of a .npy file */
    lw_array *const *arrays;
} lw_named_arrays;

/* Every array, in the order in which they were saved. They are on the CPU, in memory of their own.
 * The format is told by the contents. */
LW_API lw_named_arrays lw_load(lw_scope *s, const char *path);

/* Reads only the array of that name; or, for NULL, the one array that the file holds. */
LW_API lw_array *lw_load_array(lw_scope *s, const char *path, const char *name);

#endif
