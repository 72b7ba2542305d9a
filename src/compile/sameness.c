#include "compile/sameness.h"

#include <string.h>

#include "base/hash_table.h"

enum { LARGEST_COMPARED = 1024 };

typedef struct {
    const void *start;
    size_t size;
} bytes;

static bool bytes_match(bytes a, bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.start, b.start, a.size) == 0);
}

static bytes bytes_of_axes(int count, const int64_t *axes) {
    return (bytes){axes, (size_t)count * sizeof *axes};
}

/* Graphs and functions are the same only if they are one. */
static bytes bytes_of_field(const node *n, const field *f) {
    const void *member = field_in(n->attributes, f);
    const dim_list *list = member;
    switch (f->kind) {
    case FIELD_DIMS: return bytes_of_axes(list->count, list->items);
    case FIELD_TEXT: return (bytes){*(char *const *)member, strlen(*(char *const *)member)};
    case FIELD_DTYPE: return (bytes){member, sizeof(lw_dtype)};
    case FIELD_INTEGER:
    case FIELD_DIM:
    case FIELD_REAL: return (bytes){member, sizeof(int64_t)};
    default: return (bytes){member, sizeof(object *)};
    }
}

uint64_t node_hash(const node *n) {
    uint64_t hash = (uintptr_t)n->primitive;
    for (int i = 0; i < n->operand_count; i++)
        hash = hash_word(hash, (uint64_t)n->operands[i]->number);
    for (const field *f = n->primitive->attributes.fields; f && f->name; f++) {
        bytes attribute = bytes_of_field(n, f);
        hash = hash_bytes(hash, attribute.start, attribute.size);
    }
    return hash;
}

bool nodes_match(const void *first, const void *second) {
    const node *a = first, *b = second;
    if (a->primitive != b->primitive || a->operand_count != b->operand_count) return false;
    for (int i = 0; i < a->operand_count; i++)
        if (a->operands[i] != b->operands[i]) return false;
    for (const field *f = a->primitive->attributes.fields; f && f->name; f++)
        if (!bytes_match(bytes_of_field(a, f), bytes_of_field(b, f))) return false;
    return true;
}

static bytes identity_of(const lw_array *x) {
    int64_t size = array_size(x) * dtype_size(x->dtype);
    bool by_elements = !x->device && size <= LARGEST_COMPARED && array_is_row_major(x);
    return by_elements ? (bytes){x->data, (size_t)size} : (bytes){&x->data, sizeof x->data};
}

uint64_t constant_hash(const lw_array *x) {
    bytes identity = identity_of(x), shape = bytes_of_axes(x->rank, x->shape);
    return hash_bytes(hash_bytes(x->dtype, shape.start, shape.size), identity.start, identity.size);
}

bool constants_match(const lw_array *a, const lw_array *b) {
    return a->dtype == b->dtype && a->device == b->device &&
           shape_equal(a->rank, a->shape, b->rank, b->shape) &&
           shape_equal(a->rank, a->strides, b->rank, b->strides) &&
           bytes_match(identity_of(a), identity_of(b));
}
