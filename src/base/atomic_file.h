/* Writing a file so that a reader sees the old one or the whole new one, whatever happens. */
#ifndef LANEWISE_BASE_ATOMIC_FILE_H
#define LANEWISE_BASE_ATOMIC_FILE_H

#include <stdio.h>

#include "lanewise/scope.h"

typedef struct {
    FILE *stream; /* NULL on error */
    const char *path;
    struct atomic_names *names;
} atomic_file;

/* As when writing in place, a symbolic link is followed, and an old file's permissions are obeyed
 * and kept. */
atomic_file atomic_file_open(lw_scope *s, const char *path);
/* Puts it in place, or removes it if the scope has failed or a write has. */
void atomic_file_close(lw_scope *s, atomic_file file);

/* Fails with errno's reason, after "cannot read" or "cannot write". */
void fail_file(lw_scope *s, const char *verb, const char *path);
/* The errno of this thread's last such failure, once; then 0. */
int take_file_errno(void);

#endif
