/* Asking for memory before it is needed. */
#ifndef LANEWISE_KERNELS_PREFETCH_H
#define LANEWISE_KERNELS_PREFETCH_H

#include <stdint.h>

enum { CACHE_LINE = 64 };

/* For a function that does nothing else. GCC finds that it has no effect, and drops every call that
 * it has not inlined by then. */
#define PREFETCHES static inline __attribute__((always_inline))

/* Into the second-level cache. */
PREFETCHES void prefetch_run(const char *run, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += CACHE_LINE) __builtin_prefetch(run + done, 0, 2);
}

#endif
