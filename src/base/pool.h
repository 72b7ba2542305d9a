/* Threads that help one caller at a time. They start on first need, and again after a fork. */
#ifndef LANEWISE_BASE_POOL_H
#define LANEWISE_BASE_POOL_H

#include "lanewise/scope.h"

/* Calls `work` on this thread with seat 0, and offers seats 1 to `helpers` to the pool. A seat may
 * stay empty (the pool is busy, or a thread wakes late), so `work` must share out the job itself.
 * Returns when every call has, and polls the scope while it waits. */
void pool_run(lw_scope *s, int helpers, void (*work)(void *context, int seat), void *context);

#endif
