/* A warning that depends on values. */
#include "ops/warn.h"

#include "base/warning.h"
#include "ops/ops.h"

typedef struct {
    const char *message;
} warn_attributes;

static void warn_shape(lw_scope *s, call *c) { require_dtypes(s, c, 0, KIND_BOOL); }

static void warn_perform(lw_scope *s, const call *c) {
    lw_array *applies = lw_logical_and(s, c->operands[0], c->operands[1]);
    if (is_true(s, lw_any(s, applies, LW_ALL_AXES, NULL, false)))
        issue_warning(LW_WARNING_RUNTIME, "%s", ((const warn_attributes *)c->attributes)->message);
}

const primitive warn_primitive = {
    .name = "warn",
    .operand_count = 2,
    .flags = HAS_EFFECT | CAN_WAIT,
    .attributes = SCHEMA(warn_attributes, FIELD(warn_attributes, message, FIELD_TEXT)),
    .shape = warn_shape,
    .perform = warn_perform,
};

void warn_where(lw_scope *s, lw_array *condition, const char *message) {
    apply(s, &warn_primitive, &(warn_attributes){message},
          (lw_array *[]){effect_predicate(), condition});
}
