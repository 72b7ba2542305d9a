/* Filling the table of routines from one library. */
#ifndef LANEWISE_BASE_LAPACK_BINDING_H
#define LANEWISE_BASE_LAPACK_BINDING_H

#include "base/lapack/routines.h"
#include "base/text.h"
#include "lanewise/array.h"

enum { LAPACK_TYPE_COUNT = LW_COMPLEX128 - LW_FLOAT32 + 1 };

typedef struct {
    lapack_routines routines[LAPACK_TYPE_COUNT]; /* in the order of lw_dtype, from LW_FLOAT32 */
    /* The library's one count for the whole process. NULL where it has no known way to set that. */
    int (*get_threads)(void);
    void (*set_threads)(int count);
    phrase file;
} lapack_library;

/* The address of a routine with a plain name such as "dgetrf", or NULL. */
typedef void *routine_finder(void *source, const char *name);

/* Each returns whether the library will serve, and else appends the reason to `fault`. */
bool lapack_bind(lapack_library *library, routine_finder *find, void *source, phrase *fault);
bool lapack_open(lapack_library *library, const char *path, phrase *fault);

#endif
