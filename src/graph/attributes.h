/* A primitive's attributes are a struct of plain data, described by a table of its fields, so that
 * copying, printing and substituting sizes are each written once. */
#ifndef LANEWISE_GRAPH_ATTRIBUTES_H
#define LANEWISE_GRAPH_ATTRIBUTES_H

#include "base/arena.h"
#include "shape/bindings.h"
#include "shape/shape.h"

typedef struct {
    int count;
    const lw_dim *items;
} dim_list;

typedef enum {
    FIELD_INTEGER, /* int64_t */
    FIELD_DIM,     /* lw_dim */
    FIELD_DIMS,    /* dim_list */
    FIELD_DTYPE,   /* lw_dtype */
    FIELD_REAL,    /* double */
    FIELD_TEXT,    /* const char * */
    /* A graph holds a reference to each of these in its nodes. */
    FIELD_GRAPH,   /* a closed graph *, or NULL */
    FIELD_FUNCTION /* lw_function *, or another counted object that stands for code */
} field_kind;

typedef struct {
    const char *name;
    field_kind kind;
    size_t offset;
} field;

typedef struct {
    size_t size;
    const field *fields; /* ends at a NULL name */
} attribute_schema;

/* SCHEMA(slice_attributes, FIELD(slice_attributes, start, FIELD_DIM), ...) */
#define FIELD(type, member, kind)                                                                  \
    { #member, kind, offsetof(type, member) }
#define SCHEMA(type, ...)                                                                          \
    {                                                                                              \
        sizeof(type), (const field[]) {                                                            \
            __VA_ARGS__, { 0 }                                                                     \
        }                                                                                          \
    }

static inline const void *field_in(const void *attributes, const field *f) {
    return (const char *)attributes + f->offset;
}

/* A deep copy. With `bindings`, symbols are replaced on the way. */
const void *attributes_copy(lw_scope *s, arena *memory, const attribute_schema *schema,
                            const void *attributes, const dim_bindings *bindings);

/* The sizes in one field, which is none unless it is of a kind that holds them. */
static inline dim_list dims_in(const void *attributes, const field *f) {
    if (f->kind == FIELD_DIMS) return *(const dim_list *)field_in(attributes, f);
    return (dim_list){f->kind == FIELD_DIM, field_in(attributes, f)};
}

bool attributes_are_symbolic(const attribute_schema *schema, const void *attributes);

#endif
