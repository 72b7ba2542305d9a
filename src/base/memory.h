/* The one hook that every allocation passes. */
#ifndef LANEWISE_BASE_MEMORY_H
#define LANEWISE_BASE_MEMORY_H

#include "lanewise/scope.h"

/* Room for `size` bytes, or NULL. */
void *memory_try_allocate(size_t size);
/* The same, but running out is the scope's error, and a failed scope gets NULL. */
void *memory_allocate(lw_scope *s, int64_t size);
void memory_free(void *memory);

void fail_out_of_memory(lw_scope *s, int64_t size);

#endif
