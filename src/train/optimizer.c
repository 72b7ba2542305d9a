/* Making optimizers, and their first state. */
#include "train/optimizer.h"

#include <string.h>

#include "base/memory.h"
#include "train/formula.h"
#include "train/schedules.h"

const char *const moment_names[MOMENT_KINDS] = {
    "linear", "mean", "mean_square", "momentum", "row_count", "row_last_step", "row_sum", "sum"};

/* What calls return after an error. */
static lw_optimizer *const poison_optimizer = &(lw_optimizer){0};

static void destroy(object *self) {
    lw_optimizer *optimizer = (lw_optimizer *)self;
    for (int i = 0; i < COUNT_OF(optimizer->steps); i++) cache_destroy(&optimizer->steps[i]);
    for (int i = 0; i < optimizer->count; i++) lw_release(optimizer->members[i]);
    lw_release(optimizer->rate);
    memory_free(optimizer);
}

static lw_optimizer *allocate(lw_scope *s, int member_count) {
    size_t size = sizeof(lw_optimizer) + (size_t)member_count * sizeof(lw_optimizer *);
    lw_optimizer *optimizer = memory_allocate(s, (int64_t)size);
    if (!optimizer) return poison_optimizer;
    memset(optimizer, 0, size);
    object_init(&optimizer->header, destroy);
    return scope_adopt(s, &optimizer->header) ? optimizer : poison_optimizer;
}

lw_optimizer *optimizer_new(lw_scope *s, const update_rule *rule, lw_function *rate,
                            rule_settings settings) {
    if (!schedule_check(s, rule->name, rate)) return poison_optimizer;
    lw_optimizer *optimizer = allocate(s, 0);
    if (!scope_ok(s)) return optimizer;
    optimizer->rule = rule;
    optimizer->settings = settings;
    lw_retain(optimizer->rate = rate);
    return optimizer;
}

bool optimizer_check(lw_scope *s, const char *operation, const lw_optimizer *optimizer, int count) {
    if (!optimizer || optimizer == poison_optimizer)
        scope_fail(s, LW_ERROR_VALUE, "%s: an optimizer is %s", operation,
                   optimizer ? "the result of a call that failed" : "NULL");
    else if (count < 0 || count > INT32_MAX / (MOMENT_KINDS + 4))
        scope_fail(s, LW_ERROR_VALUE, "%s: there cannot be %d parameters", operation, count);
    else if (!optimizer->rule && optimizer->count != count)
        scope_fail(s, LW_ERROR_VALUE, "%s: the partition is for %d parameters, but there are %d",
                   operation, optimizer->count, count);
    return scope_ok(s);
}

lw_optimizer *lw_optimizer_partition(lw_scope *s, int count, lw_optimizer *const *optimizers) {
    if (count < 0 || (count > 0 && !optimizers)) {
        scope_fail(s, LW_ERROR_VALUE, "optim.partition: the list is NULL, or its length negative");
        return poison_optimizer;
    }
    for (int i = 0; i < count; i++)
        if (optimizers[i]) optimizer_check(s, "optim.partition", optimizers[i], count);
    lw_optimizer *partition = allocate(s, count);
    if (!scope_ok(s)) return partition;
    partition->count = count;
    for (int i = 0; i < count; i++)
        if (optimizers[i])
            lw_retain(partition->members[i] = (lw_optimizer *)optimizer_for(optimizers[i], i));
    return partition;
}

int lw_optimizer_state_count(lw_scope *s, const lw_optimizer *optimizer, int count) {
    if (!optimizer_check(s, "optim.init", optimizer, count)) return 0;
    int total = 1;
    for (moment_kind kind = 0; kind < MOMENT_KINDS; kind++)
        for (int i = 0; i < count; i++) total += keeps_moment(optimizer, i, kind);
    return total;
}

lw_dtype moment_dtype(moment_kind kind, const lw_array *parameter) {
    switch (kind) {
    case MOMENT_ROW_COUNT: return widest_float(parameter);
    case MOMENT_ROW_LAST_STEP: return LW_INT64;
    case MOMENT_ROW_SUM: return dtype_real_part(dtype_computed(parameter->dtype));
    default: return dtype_computed(parameter->dtype);
    }
}

int moment_rank(moment_kind kind, const lw_array *parameter) {
    bool is_by_row = kind >= MOMENT_ROW_COUNT && kind <= MOMENT_ROW_SUM;
    return is_by_row ? parameter->rank > 0 : parameter->rank;
}

bool parameters_check(lw_scope *s, const char *operation, const lw_optimizer *optimizer, int count,
                      lw_array *const *parameters) {
    if (!optimizer_check(s, operation, optimizer, count) ||
        !arrays_check(s, operation, count, parameters))
        return false;
    for (int i = 0; i < count; i++)
        if (optimizer_for(optimizer, i) && !dtype_is(parameters[i]->dtype, KINDS_INEXACT))
            scope_fail(
                s, LW_ERROR_TYPE,
                "%s: parameter %d is %s; make it floating-point, or freeze it in a partition",
                operation, i, lw_dtype_name(parameters[i]->dtype));
    return scope_ok(s);
}

/* It has memory of its own, so that the first step can already write there. */
static lw_array *first_moment(lw_scope *s, moment_kind kind, double number,
                              const lw_array *parameter) {
    lw_dtype dtype = moment_dtype(kind, parameter);
    lw_array *x =
        dtype_is(dtype, KIND_COMPLEX) ? lw_complex(s, number, number) : lw_float(s, number);
    x = lw_astype(s, x, dtype);
    if (parameter->device) x = lw_to_device(s, x, parameter->device->name);
    return lw_copy(s, lw_broadcast_to(s, x, moment_rank(kind, parameter), parameter->shape));
}

void lw_optimizer_init(lw_scope *s, const lw_optimizer *optimizer, int count,
                       lw_array *const *parameters, lw_array **state) {
    if (!state) {
        scope_fail(s, LW_ERROR_VALUE, "optim.init: the list for the state is NULL");
        return;
    }
    size_t mark = lw_scope_mark(s);
    int total = lw_optimizer_state_count(s, optimizer, count), done = 0;
    if (total == 0) return;
    parameters_check(s, "optim.init", optimizer, count, parameters);
    state[done++] = lw_zeros(s, LW_INT64, 0, NULL);
    for (moment_kind kind = 0; kind < MOMENT_KINDS; kind++)
        for (int i = 0; i < count && scope_ok(s); i++) {
            if (!keeps_moment(optimizer, i, kind)) continue;
            double number = optimizer_for(optimizer, i)->settings.initial_sum;
            bool is_sum = kind == MOMENT_SUM || kind == MOMENT_ROW_SUM;
            state[done++] = first_moment(s, kind, is_sum ? number : 0, parameters[i]);
        }
    lw_scope_rewind(s, mark, state, scope_ok(s) ? (size_t)total : 0);
    for (int i = 0; i < total && !scope_ok(s); i++) state[i] = poison;
}
