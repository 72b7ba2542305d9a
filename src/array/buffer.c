#include "array/buffer.h"

#include "base/block.h"
#include "base/memory.h"

/* Up to this size, the elements share one allocation with their header. */
enum { LARGEST_INLINE = 512 };

typedef struct buffer {
    buffer_header header;
    block memory;
    void (*release)(void *user);
    void *user;
    struct buffer *next_waiting;
    max_align_t inline_data[];
} buffer;

/* A foreign release may drop the last reference to another borrowed buffer, and so on without
 * limit. Those wait here for the outermost release on the thread, so that the stack does not grow.
 */
static _Thread_local struct {
    bool is_active;
    buffer *waiting;
} releasing;

static void release_in_turn(buffer *b) {
    b->next_waiting = releasing.waiting;
    releasing.waiting = b;
    if (releasing.is_active) return;
    releasing.is_active = true;
    while ((b = releasing.waiting)) {
        releasing.waiting = b->next_waiting;
        b->release(b->user);
        memory_free(b);
    }
    releasing.is_active = false;
}

static void destroy(object *self) {
    buffer *b = (buffer *)self;
    if (b->release) {
        release_in_turn(b);
        return;
    }
    if (b->memory.allocation) block_free(b->memory);
    memory_free(b);
}

static buffer *new_header(lw_scope *s, int64_t inline_size) {
    buffer *b = memory_allocate(s, (int64_t)sizeof *b + inline_size);
    if (!b) return NULL;
    *b = (buffer){0};
    object_init(&b->header.counted, destroy);
    return b;
}

object *buffer_new(lw_scope *s, int64_t size, char **data) {
    bool is_inline = size <= LARGEST_INLINE;
    buffer *b = new_header(s, is_inline ? size : 0);
    if (!b) return NULL;
    if (!is_inline) b->memory = block_allocate(s, size);
    if (!scope_ok(s)) {
        destroy(&b->header.counted);
        return NULL;
    }
    *data = is_inline ? (char *)b->inline_data : b->memory.data;
    return &b->header.counted;
}

object *buffer_borrow(lw_scope *s, void (*release)(void *user), void *user) {
    buffer *b = new_header(s, 0);
    if (!b) {
        if (release) release(user);
        return NULL;
    }
    b->release = release;
    b->user = user;
    b->header.is_borrowed = true;
    return &b->header.counted;
}

bool buffer_is_borrowed(const object *owner) {
    return owner && ((const buffer_header *)owner)->is_borrowed;
}

bool buffer_is_lent(const object *owner) {
    return owner && ((const buffer_header *)owner)->is_lent;
}
