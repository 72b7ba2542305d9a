#include "graph/sizes.h"

#include "array/layout.h"

typedef struct {
    const char *operation;
    lw_dim a, b;
    int64_t relation;
    const char *claim; /* the relation as it was traced, with the names of its symbols */
} check_attributes;

static phrase relation_phrase(lw_dim a, dim_relation relation, lw_dim b) {
    phrase text = dim_phrase(a);
    phrase_append(&text, relation == DIM_EQUAL ? " == %s" : " <= %s", dim_phrase(b).chars);
    return text;
}

static bool any_active(const lw_array *active) {
    layout_axis axes[LW_MAX_RANK];
    layout l = layout_of(axes, active->rank, active->shape, active->strides);
    int64_t count = array_size(active);
    if (count == 0) return false;
    cursor c;
    for (cursor_seek(&c, &l, 0); count > 0; count--, cursor_advance(&c, 1))
        if (active->data[c.offset]) return true;
    return false;
}

static void check_shape(lw_scope *s, call *c) { require_dtypes(s, c, 0, KIND_BOOL); }

static void check_perform(lw_scope *s, const call *c) {
    const check_attributes *check = c->attributes;
    dim_relation relation = (dim_relation)check->relation;
    if (dim_compare(s, check->a, relation, check->b) != YES && any_active(c->operands[0]))
        scope_fail(s, LW_ERROR_VALUE, "%s needs %s, but that would be %s", check->operation,
                   check->claim, relation_phrase(check->a, relation, check->b).chars);
}

const primitive check_sizes_primitive = {
    .name = "check_sizes",
    .operand_count = 1,
    .flags = HAS_EFFECT,
    .attributes =
        SCHEMA(check_attributes, FIELD(check_attributes, operation, FIELD_TEXT),
               FIELD(check_attributes, a, FIELD_DIM), FIELD(check_attributes, b, FIELD_DIM),
               FIELD(check_attributes, relation, FIELD_INTEGER),
               FIELD(check_attributes, claim, FIELD_TEXT)),
    .shape = check_shape,
    .perform = check_perform,
};

bool require_symbolic(lw_scope *s, const char *operation, lw_dim a, dim_relation relation,
                      lw_dim b) {
    truth known = dim_compare(s, a, relation, b);
    if (known == UNKNOWN) {
        phrase claim = relation_phrase(a, relation, b);
        apply(s, &check_sizes_primitive,
              &(check_attributes){operation, a, b, relation, claim.chars},
              (lw_array *[]){effect_predicate()});
    }
    return known != NO;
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
