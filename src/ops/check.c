/* What a user asserts. */

#include "graph/data_sizes.h"
#include "graph/trace.h"
#include "lanewise/searching.h"
#include "ops/ops.h"

typedef struct {
    const char *message;
} check_attributes;

static void check_shape(lw_scope *s, call *c) { require_dtypes(s, c, 0, KIND_BOOL); }

static void fail_at(lw_scope *s, const call *c, int64_t position) {
    const char *message = ((const check_attributes *)c->attributes)->message;
    lw_dim index[LW_MAX_RANK];
    for (int i = c->batch_rank - 1; i >= 0; position /= c->batch[i--])
        index[i] = position % c->batch[i];
    phrase place = {0};
    if (c->batch_rank > 0)
        phrase_append(&place, " at index %s", shape_phrase(c->batch_rank, index).chars);
    scope_fail(s, LW_ERROR_VALUE, "check failed%s%s%s", place.chars, *message ? ": " : "", message);
}

static bool is_plainly_true(const lw_array *condition) {
    return !condition->value && !condition->device && condition->rank == 0 && *condition->data;
}

static bool has_passed(const call *c) { return is_plainly_true(c->operands[1]); }

static void check_perform(lw_scope *s, const call *c) {
    if (has_passed(c) || *lw_all(s, c->operands[1], LW_ALL_AXES, NULL, false)->data) return;
    lw_array *failed = lw_logical_and(s, c->operands[0], lw_logical_not(s, c->operands[1]));
    if (!*lw_any(s, failed, LW_ALL_AXES, NULL, false)->data) return;
    fail_at(s, c, *(const int64_t *)lw_argmax(s, failed, LW_ALL_AXES, NULL, false)->data);
}

const primitive check_primitive = {
    .name = "check",
    .operand_count = 2,
    .flags = HAS_EFFECT | CAN_WAIT,
    .attributes = SCHEMA(check_attributes, FIELD(check_attributes, message, FIELD_TEXT)),
    .shape = check_shape,
    .perform = check_perform,
    .can_inline = has_passed,
};

void lw_check(lw_scope *s, lw_array *condition, const char *message) {
    if (!array_check(s, "check", condition) ||
        !dtype_check(s, "check", condition->dtype, KIND_BOOL))
        return;
    if (is_plainly_true(condition)) return;
    apply(s, &check_primitive, &(check_attributes){message ? message : ""},
          (lw_array *[]){effect_predicate(), condition});
}

void lw_check_dims(lw_scope *s, lw_dim a, lw_relation relation, lw_dim b, const char *message) {
    if (lw_dim_compare(s, a, relation, b) == LW_ALWAYS || !scope_ok(s)) return;
    if (!is_tracing() && (dim_is_symbolic(a) || dim_is_symbolic(b)))
        fail_without_value(s, dim_is_symbolic(a) ? a : b);
    phrase heading = {0};
    phrase_append(&heading, message && *message ? "check failed: %.160s; it" : "check failed: it",
                  message);
    check_sizes(s, LW_ERROR_VALUE, heading.chars, a, relation, b);
}
