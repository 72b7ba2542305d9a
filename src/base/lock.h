/* The locks around the library's global tables. A fork waits for all of them, so that a child never
 * inherits a table in mid-change. None is taken while another is held. */
#ifndef LANEWISE_BASE_LOCK_H
#define LANEWISE_BASE_LOCK_H

typedef enum {
    LOCK_BLOCK_CACHE,
    LOCK_DIMENSIONS,
    LOCK_JIT,
    LOCK_LAPACK,
    LOCK_PROFILE,
    LOCK_WAITING_EFFECTS,
    LOCK_WARNINGS,
    LOCK_COUNT
} lock_id;

void lock_acquire(lock_id lock);
void lock_release(lock_id lock);

#endif
