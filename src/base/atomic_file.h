/* Writing a file so that a reader sees the old one or the whole new one, whatever happens. */
#ifndef LANEWISE_BASE_ATOMIC_FILE_H
#define LANEWISE_BASE_ATOMIC_FILE_H

#include <stdio.h>

#include "lanewise/scope.h"

typedef struct {
    FILE *stream; /* NULL on error */
    const char *path;
    char *temporary; /* beside it */
} atomic_file;

atomic_file atomic_file_open(lw_scope *s, const char *path);
/* Puts it in place, or removes it if the scope has failed or a write has. */
void atomic_file_close(lw_scope *s, atomic_file file);

#endif
