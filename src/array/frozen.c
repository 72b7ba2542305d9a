#include "array/frozen.h"

#include "array/buffer.h"
#include "base/memory.h"

typedef struct {
    buffer_header header;
    object *lender;
} frozen_buffer;

static void destroy(object *self) {
    object_release(((frozen_buffer *)self)->lender);
    memory_free(self);
}

lw_array *array_frozen(lw_scope *s, const lw_array *x) {
    lw_array *view = array_like(s, x);
    frozen_buffer *frozen = memory_allocate(s, sizeof *frozen);
    if (!frozen) return poison;
    *frozen = (frozen_buffer){.header.is_borrowed = true, .lender = object_retain(x->owner)};
    object_init(&frozen->header.counted, destroy);
    view->owner = &frozen->header.counted;
    view->data = x->data;
    shape_copy(view->strides, x->rank, x->strides);
    return view;
}

bool buffer_may_change(const object *owner) {
    return buffer_is_borrowed(owner) && owner->destroy != destroy;
}
