#include "graph/sizes.h"

#include <string.h>

#include "array/layout.h"
#include "graph/data_sizes.h"

typedef struct {
    const char *operation;
    lw_dim a, b;
    int64_t relation, status;
    /* As they were traced: the relation, and the names of its first few symbols, with commas
     * between. */
    const char *claim, *names;
    dim_list symbols;
} check_attributes;

static phrase relation_phrase(lw_dim a, lw_relation relation, lw_dim b) {
    static const char *const signs[] = {
        [LW_EQUAL] = "==",      [LW_NOT_EQUAL] = "!=", [LW_LESS] = "<",
        [LW_LESS_EQUAL] = "<=", [LW_GREATER] = ">",    [LW_GREATER_EQUAL] = ">="};
    phrase text = dim_phrase(a);
    phrase_append(&text, " %s %s", signs[relation], dim_phrase(b).chars);
    return text;
}

bool any_active(const lw_array *active) {
    layout_axis axes[LW_MAX_RANK];
    if (array_size(active) == 0) return false;
    /* An axis that only repeats can be of any length, and says nothing new. */
    layout l = layout_begin(axes);
    for (int i = active->rank - 1; i >= 0; i--)
        if (active->strides[i] != 0) layout_add_outer(&l, active->shape[i], active->strides[i]);
    int64_t count = layout_size(&l);
    cursor c;
    for (cursor_seek(&c, &l, 0); count > 0; count--, cursor_advance(&c, 1))
        if (active->data[c.offset]) return true;
    return false;
}

static void check_shape(lw_scope *s, call *c) { require_dtypes(s, c, 0, KIND_BOOL); }

static void check_perform(lw_scope *s, const call *c) {
    const check_attributes *check = c->attributes;
    lw_relation relation = (lw_relation)check->relation;
    if (lw_dim_compare(s, check->a, relation, check->b) == LW_ALWAYS || !any_active(c->operands[0]))
        return;
    phrase values = {0};
    const char *name = check->names;
    for (int i = 0; i < check->symbols.count && *name; i++) {
        int length = (int)strcspn(name, ",");
        phrase_append(&values, "%s %.*s = %s", i ? "," : ", where", length, name,
                      dim_phrase(check->symbols.items[i]).chars);
        name += length + (name[length] != 0);
    }
    scope_fail(s, (lw_status)check->status, "%s needs %s, but that would be %s%s", check->operation,
               check->claim, relation_phrase(check->a, relation, check->b).chars, values.chars);
}

const primitive check_sizes_primitive = {
    .name = "check_sizes",
    .operand_count = 1,
    .flags = HAS_EFFECT,
    .attributes = SCHEMA(
        check_attributes, FIELD(check_attributes, operation, FIELD_TEXT),
        FIELD(check_attributes, a, FIELD_DIM), FIELD(check_attributes, b, FIELD_DIM),
        FIELD(check_attributes, relation, FIELD_INTEGER),
        FIELD(check_attributes, status, FIELD_INTEGER), FIELD(check_attributes, claim, FIELD_TEXT),
        FIELD(check_attributes, names, FIELD_TEXT), FIELD(check_attributes, symbols, FIELD_DIMS)),
    .shape = check_shape,
    .perform = check_perform,
};

void check_sizes(lw_scope *s, lw_status status, const char *operation, lw_dim a,
                 lw_relation relation, lw_dim b) {
    some_symbols found = first_symbols(s, 2, (lw_dim[]){a, b});
    phrase claim = relation_phrase(a, relation, b), names = {0};
    for (int i = 0; i < found.count; i++)
        phrase_append(&names, "%s%s", i ? "," : "", dim_phrase(found.items[i]).chars);
    check_attributes check = {operation, a,           b,           relation,
                              status,    claim.chars, names.chars, {found.count, found.items}};
    apply(s, &check_sizes_primitive, &check, (lw_array *[]){effect_predicate()});
}

bool require_symbolic(lw_scope *s, lw_status status, const char *operation, lw_dim a,
                      dim_relation relation, lw_dim b) {
    truth known = dim_compare(s, a, relation, b);
    if (known == UNKNOWN)
        check_sizes(s, status, operation, a, relation == DIM_EQUAL ? LW_EQUAL : LW_LESS_EQUAL, b);
    return known != NO;
}

bool require_equal(lw_scope *s, const char *operation, int count, const lw_dim *a,
                   const lw_dim *b) {
    for (int i = 0; i < count; i++)
        if (!require(s, operation, a[i], DIM_EQUAL, b[i])) return false;
    return true;
}

bool require_stretch(lw_scope *s, const char *operation, const lw_array *x, int rank,
                     const lw_dim *shape) {
    if (x->rank > rank) return false;
    const lw_dim *aligned = shape + rank - x->rank;
    for (int i = 0; i < x->rank; i++)
        if (x->shape[i] != 1 && !require(s, operation, x->shape[i], DIM_EQUAL, aligned[i]))
            return false;
    return true;
}

bool broadcast_into(lw_scope *s, const char *operation, int *rank, lw_dim *shape, int other_rank,
                    const lw_dim *other) {
    int added = other_rank - *rank;
    if (added > 0) {
        for (int i = other_rank - 1; i >= 0; i--) shape[i] = i < added ? 1 : shape[i - added];
        *rank = other_rank;
    }
    lw_dim *aligned = shape + *rank - other_rank;
    for (int i = 0; i < other_rank; i++) {
        if (other[i] == 1) continue;
        if (aligned[i] != 1 && !require(s, operation, aligned[i], DIM_EQUAL, other[i]))
            return false;
        if (aligned[i] == 1 || !dim_is_symbolic(other[i])) aligned[i] = other[i];
    }
    return true;
}
