#include "graph/attributes.h"

#include <string.h>

static void copy_dims(lw_scope *s, arena *memory, dim_list *list, const dim_bindings *bindings) {
    lw_dim *items = arena_copy(s, memory, list->items, list->count, sizeof *items);
    for (int i = 0; items && bindings && i < list->count; i++)
        items[i] = dim_substitute(s, items[i], bindings);
    list->items = items;
}

const void *attributes_copy(lw_scope *s, arena *memory, const attribute_schema *schema,
                            const void *attributes, const dim_bindings *bindings) {
    if (!schema->fields) return NULL;
    char *copy = arena_copy(s, memory, attributes, 1, schema->size);
    for (const field *f = schema->fields; copy && f->name; f++) {
        void *member = copy + f->offset;
        if (f->kind == FIELD_DIM && bindings) {
            *(lw_dim *)member = dim_substitute(s, *(lw_dim *)member, bindings);
        } else if (f->kind == FIELD_DIMS) {
            copy_dims(s, memory, member, bindings);
        } else if (f->kind == FIELD_TEXT) {
            const char **text = member;
            *text = arena_copy(s, memory, *text, (int64_t)strlen(*text) + 1, 1);
        }
    }
    return copy;
}

bool attributes_are_symbolic(const attribute_schema *schema, const void *attributes) {
    for (const field *f = schema->fields; f && f->name; f++) {
        dim_list dims = dims_in(attributes, f);
        if (shape_is_symbolic(dims.count, dims.items)) return true;
    }
    return false;
}
