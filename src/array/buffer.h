/* The memory behind arrays. Both functions return one reference, or NULL with the scope failed. */
#ifndef LANEWISE_ARRAY_BUFFER_H
#define LANEWISE_ARRAY_BUFFER_H

#include "base/scope.h"

/* How every buffer begins, on the host or on a device. */
typedef struct {
    object counted;
    bool is_borrowed;
    atomic_bool is_lent; /* another library's streams may be using it, even after its release */
} buffer_header;

/* Memory of our own, aligned for every dtype. */
object *buffer_new(lw_scope *s, int64_t size, char **data);

/* Someone else's memory. `release(user)` is called exactly once, also on failure. */
object *buffer_borrow(lw_scope *s, void (*release)(void *user), void *user);

bool buffer_is_borrowed(const object *owner);
bool buffer_is_lent(const object *owner);

#endif
