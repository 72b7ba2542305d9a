#include "ops/status.h"

#include <inttypes.h>

#include "base/checked.h"
#include "base/options.h"
#include "base/warning.h"

typedef struct {
    const char *operation;
} report_attributes;

static const char *const causes[] = {
    [LW_LINALG_NOT_FINITE] = "NOT_FINITE: it has a NaN or an infinity, and its results are NaN",
    [LW_LINALG_NO_CONVERGENCE] = "NO_CONVERGENCE: it ran out of sweeps, and its results are NaN",
    [LW_LINALG_SINGULAR] = "SINGULAR, and its results are NaN",
    [LW_LINALG_NOT_POSITIVE_DEFINITE] = "NOT_POSITIVE_DEFINITE, and its results are NaN",
    [LW_LINALG_NOT_HERMITIAN] = "NOT_HERMITIAN: its Hermitian part was used, and UPLO would read "
                                "one triangle instead"};

static void report_shape(lw_scope *s, call *c) {
    if (c->operands[0]->dtype != LW_BOOL || c->operands[1]->dtype != LW_INT32)
        scope_fail(s, LW_ERROR_TYPE, "report_status: takes a bool and an int32");
}

/* The usual case, in a loop that vectorises. */
static bool is_plainly_ok(const lw_array *status) {
    if (!array_is_row_major(status)) return false;
    int32_t any = 0;
    for (int64_t i = 0, count = array_size(status); i < count; i++)
        any |= ((const int32_t *)status->data)[i];
    return any == LW_LINALG_OK;
}

static phrase index_phrase(const call *c, int64_t position) {
    int64_t index[LW_MAX_RANK];
    for (int i = c->batch_rank - 1; i >= 0; position /= c->batch[i--])
        index[i] = position % c->batch[i];
    return c->batch_rank == 1 ? dim_phrase(index[0]) : shape_phrase(c->batch_rank, index);
}

enum { STATUSES_PER_POLL = 1 << 16 };

static void report_perform(lw_scope *s, const call *c) {
    const lw_array *active = c->operands[0], *status = c->operands[1];
    int64_t total = shape_size(s, c->batch_rank, c->batch), failed = 0, first = 0;
    if (total == 0 || is_plainly_ok(status)) return;

    layout_axis storage[2][LW_MAX_RANK + 1];
    layout layouts[2];
    cursor at[2];
    for (int i = 0; i < 2; i++) {
        layouts[i] = broadcast_layout(storage[i], c->operands[i], 0, c->batch_rank, c->batch);
        cursor_seek(&at[i], &layouts[i], 0);
    }
    int32_t cause = LW_LINALG_OK;
    for (int64_t i = 0; i < total; i++, cursor_advance(&at[0], 1), cursor_advance(&at[1], 1)) {
        if (i % STATUSES_PER_POLL == 0) {
            scope_poll(s);
            if (!scope_continues(s)) return;
        }
        int32_t code = *(const int32_t *)(status->data + at[1].offset);
        if (code == LW_LINALG_OK || !active->data[at[0].offset] || failed++ > 0) continue;
        first = i;
        cause = code;
    }
    if (failed == 0) return;

    phrase which = {0};
    if (c->batch_rank == 0)
        phrase_append(&which, "the matrix is");
    else
        phrase_append(&which,
                      "%" PRId64 " of %" PRId64 " matrices failed. The first, at index %s, is",
                      failed, total, index_phrase(c, first).chars);
    issue_warning(LW_WARNING_LINALG, "%s: %s %s. Ask for the status to handle failures yourself",
                  ((const report_attributes *)c->attributes)->operation, which.chars,
                  cause > 0 && cause < COUNT_OF(causes) ? causes[cause] : "of an unknown status");
}

const primitive report_status_primitive = {
    .name = "report_status",
    .operand_count = 2,
    .flags = HAS_EFFECT | CAN_WAIT,
    .attributes = SCHEMA(report_attributes, FIELD(report_attributes, operation, FIELD_TEXT)),
    .shape = report_shape,
    .perform = report_perform,
};

void report_status(lw_scope *s, const char *operation, lw_array *status) {
    apply(s, &report_status_primitive, &(report_attributes){operation},
          (lw_array *[]){effect_predicate(), status});
}

void deliver_status(lw_scope *s, const char *operation, const lw_linalg_options *options,
                    lw_array *status) {
    lw_linalg_options given;
    options_read(s, operation, options, &given, sizeof given);
    if (given.status)
        *given.status = scope_ok(s) ? status : poison;
    else
        report_status(s, operation, status);
}

lw_array *status_is_ok(lw_scope *s, lw_array *status) {
    return lw_equal(s, status, lw_int(s, LW_LINALG_OK));
}

lw_linalg_options divert_status(lw_scope *s, const char *operation,
                                const lw_linalg_options *options, lw_array **status) {
    lw_linalg_options given;
    options_read(s, operation, options, &given, sizeof given);
    given.size = sizeof given;
    given.status = status;
    return given;
}

void deliver_success(lw_scope *s, const char *operation, const lw_linalg_options *options,
                     const lw_array *matrices) {
    lw_linalg_options given;
    options_read(s, operation, options, &given, sizeof given);
    if (!given.status) return;
    *given.status =
        scope_ok(s) ? lw_zeros(s, LW_INT32, matrices->rank - 2, matrices->shape) : poison;
}
