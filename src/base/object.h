/* Atomic reference counts. Every counted struct begins with an `object`. */
#ifndef LANEWISE_BASE_OBJECT_H
#define LANEWISE_BASE_OBJECT_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct object {
    atomic_long references;
    void (*destroy)(struct object *self); /* NULL for a static object, which is not counted */
} object;

static inline void object_init(object *self, void (*destroy)(object *)) {
    atomic_init(&self->references, 1);
    self->destroy = destroy;
}

static inline object *object_retain_many(object *self, long count) {
    if (self && self->destroy)
        atomic_fetch_add_explicit(&self->references, count, memory_order_relaxed);
    return self;
}

static inline object *object_retain(object *self) { return object_retain_many(self, 1); }

static inline void object_release(object *self) {
    if (!self || !self->destroy) return;
    /* The holder of the last reference has nobody to race with, and can skip the locked write. */
    if (atomic_load_explicit(&self->references, memory_order_acquire) == 1 ||
        atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) == 1)
        self->destroy(self);
}

#endif
