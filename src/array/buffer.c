#include "array/buffer.h"

#include "base/block.h"
#include "base/memory.h"

/* Up to this size, the elements share one allocation with their header. */
enum { LARGEST_INLINE = 512 };

typedef struct {
    object header;
    block memory;
    void (*release)(void *user);
    void *user;
    bool is_borrowed;
    max_align_t inline_data[];
} buffer;

static void destroy(object *self) {
    buffer *b = (buffer *)self;
    if (b->release) b->release(b->user);
    if (b->memory.allocation) block_free(b->memory);
    memory_free(b);
}

static buffer *new_header(lw_scope *s, int64_t inline_size) {
    buffer *b = memory_allocate(s, (int64_t)sizeof *b + inline_size);
    if (!b) return NULL;
    *b = (buffer){0};
    object_init(&b->header, destroy);
    return b;
}

object *buffer_new(lw_scope *s, int64_t size, char **data) {
    bool is_inline = size <= LARGEST_INLINE;
    buffer *b = new_header(s, is_inline ? size : 0);
    if (!b) return NULL;
    if (!is_inline) b->memory = block_allocate(s, size);
    if (!scope_ok(s)) {
        destroy(&b->header);
        return NULL;
    }
    *data = is_inline ? (char *)b->inline_data : b->memory.data;
    return &b->header;
}

object *buffer_borrow(lw_scope *s, void (*release)(void *user), void *user) {
    buffer *b = new_header(s, 0);
    if (!b) {
        if (release) release(user);
        return NULL;
    }
    b->release = release;
    b->user = user;
    b->is_borrowed = true;
    return &b->header;
}

bool buffer_is_borrowed(const object *owner) {
    return owner && ((const buffer *)owner)->is_borrowed;
}
