/* A scope is one thread's list of references, and its first error. */
#ifndef LANEWISE_SCOPE_H
#define LANEWISE_SCOPE_H

#include "api.h"

typedef struct lw_scope lw_scope;
typedef struct lw_array lw_array;

typedef enum {
    LW_OK,
    LW_ERROR_VALUE,     /* a wrong shape, axis or option */
    LW_ERROR_TYPE,      /* a wrong dtype, or a traced array where values are needed */
    LW_ERROR_INDEX,     /* an index out of range */
    LW_ERROR_MEMORY,    /* an allocation failed */
    LW_ERROR_CANCELLED, /* lw_scope_cancel was called */
    LW_ERROR_FILE,      /* the system could not read or write one */
    LW_ERROR_DEVICE     /* a GPU or its driver is missing, unsuitable, or has failed */
} lw_status;

/* Never NULL: out of memory, it returns a scope that has already failed. */
LW_API lw_scope *lw_scope_new(void);
/* Drops every reference that the scope holds. NULL is harmless. */
LW_API void lw_scope_free(lw_scope *s);

LW_API lw_status lw_scope_status(const lw_scope *s);
/* The first error's text, or "". It lasts until the error is cleared. */
LW_API const char *lw_scope_message(const lw_scope *s);
/* Reports an error from a callback. An earlier error wins. */
LW_API void lw_scope_fail(lw_scope *s, lw_status status, const char *message);
/* Forgets the error and any cancellation, so that the scope works again. */
LW_API void lw_scope_clear_error(lw_scope *s);
/* Makes the running call, or else the next one, end with LW_ERROR_CANCELLED. Safe from any thread
 * and from a signal handler. */
LW_API void lw_scope_cancel(lw_scope *s);

/* Rewinding drops the references taken since the mark, except the `count` arrays in `keep`. */
LW_API size_t lw_scope_mark(const lw_scope *s);
LW_API void lw_scope_rewind(lw_scope *s, size_t mark, lw_array *const *keep, size_t count);

/* Keeps an array, a function or any other handle alive beyond its scope, until the matching
 * release. Both are safe from any thread, and harmless on NULL. */
LW_API void lw_retain(void *handle);
LW_API void lw_release(void *handle);

#endif
