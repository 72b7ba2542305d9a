/* Settings of the whole process: threads, warnings and memory. */
#ifndef LANEWISE_RUNTIME_H
#define LANEWISE_RUNTIME_H

#include "scope.h"

/* The version of the library that is loaded, to compare with LW_VERSION. */
LW_API const char *lw_version(void);

/* The most threads that one call uses, the caller's included. The default is LANEWISE_NUM_THREADS,
 * or else the processors that affinity and container quotas allow. */
LW_API void lw_set_num_threads(lw_scope *s, int count);
LW_API int lw_get_num_threads(void);

typedef enum {
    LW_WARNING_LINALG, /* some matrices of a batch failed */
    LW_WARNING_RUNTIME /* a setting was ignored, or a slower fallback is in use */
} lw_warning;

/* The handler runs on the thread that made the call. NULL restores the default, which writes to
 * standard error. */
typedef void (*lw_warning_handler)(lw_warning kind, const char *message, void *user);
LW_API void lw_set_warning_handler(lw_warning_handler handler, void *user);

/* Routes every allocation through a pair with the contracts of malloc and free, which any thread
 * may call. Returns false, and changes nothing, once the library has allocated anything. */
LW_API bool lw_set_allocator(void *(*allocate)(size_t size, void *user),
                             void (*deallocate)(void *memory, void *user), void *user);

#endif
