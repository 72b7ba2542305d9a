/* The inside of a scope: references, the sticky error, and cancellation. */
#ifndef LANEWISE_BASE_SCOPE_H
#define LANEWISE_BASE_SCOPE_H

#include "base/object.h"
#include "lanewise/scope.h"

/* How an interpreter that embeds the library keeps its other threads and its signals alive. All
 * three run on the scope's own thread. */
typedef struct {
    /* Nothing between these two calls touches a foreign object. */
    void (*begin_long_work)(lw_scope *s);
    void (*end_long_work)(lw_scope *s);
    bool (*is_interrupted)(lw_scope *s);
} scope_host;

struct lw_scope {
    lw_status status;
    atomic_bool cancelled;
    object **held;
    size_t count, capacity;
    const scope_host *host; /* NULL in a C program */
    void *host_state;
    int64_t next_poll; /* when to ask the host again, in nanoseconds */
    object *first_held[16];
    char message[640];
};

/* Between these, which do not nest, other threads of the scope's host may run. */
static inline void begin_long_work(lw_scope *s) {
    if (s->host) s->host->begin_long_work(s);
}
static inline void end_long_work(lw_scope *s) {
    if (s->host) s->host->end_long_work(s);
}

/* For a scope on the stack. */
void scope_init(lw_scope *s, const scope_host *host);
void scope_destroy(lw_scope *s);

static inline bool scope_ok(const lw_scope *s) { return s && s->status == LW_OK; }

/* Records an error, unless there is one already. */
__attribute__((cold, format(printf, 3, 4))) void scope_fail(lw_scope *s, lw_status status,
                                                            const char *format, ...);

/* Hands one reference to the scope. Out of memory, it drops the reference and returns false. */
bool scope_adopt(lw_scope *s, object *held);

/* Zeroed room for `count` items that lasts until the scope is rewound, or NULL. */
void *scope_allocate(lw_scope *s, int64_t count, size_t item_size);

/* Turns a cancellation into the scope's error. Returns whether work may go on. */
static inline bool scope_continues(lw_scope *s) {
    if (scope_ok(s) && atomic_load_explicit(&s->cancelled, memory_order_relaxed))
        scope_fail(s, LW_ERROR_CANCELLED, "the work was cancelled");
    return scope_ok(s);
}

/* Now and then asks the host whether to cancel. Long loops call it, on the scope's own thread. */
void scope_poll(lw_scope *s);

#endif
