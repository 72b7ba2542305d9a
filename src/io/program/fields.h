/* A primitive's attributes by the names under which they are saved. The name must be there. */
#ifndef LANEWISE_IO_PROGRAM_FIELDS_H
#define LANEWISE_IO_PROGRAM_FIELDS_H

#include <string.h>

#include "graph/graph.h"

static inline const void *attribute_named(const call *c, const char *name) {
    const field *f = c->primitive->attributes.fields;
    while (strcmp(f->name, name) != 0) f++;
    return field_in(c->attributes, f);
}

static inline int64_t integer_named(const call *c, const char *name) {
    return *(const int64_t *)attribute_named(c, name);
}

static inline const graph *graph_named(const call *c, const char *name) {
    return *(const graph *const *)attribute_named(c, name);
}

#endif
