/* The loss of a classifier. The classes are moved to the last axis. */
#include "base/options.h"
#include "train/layer.h"
#include "train/list_checks.h"

static const char name[] = "cross_entropy";
static const int last_axis[] = {-1};

static bool are_probabilities(const lw_array *labels) {
    return dtype_is(labels->dtype, KIND_FLOAT);
}

/* A mask picks each label's term. Unlike a gather, it fuses with the softmax in both directions. */
static lw_array *terms_of_classes(lw_scope *s, lw_array *log_p, lw_array *labels, lw_dim classes) {
    lw_array *is_label = lw_equal(s, iota(s, classes), lw_expand_dims(s, labels, 1, last_axis));
    return lw_where(s, is_label, log_p, lw_int(s, 0));
}

/* A masked class that the target gives no weight adds 0, not 0 times infinity. */
static lw_array *terms_of_probabilities(lw_scope *s, lw_array *log_p, lw_array *target) {
    target = lw_astype(s, target, log_p->dtype);
    lw_array *is_masked = lw_logical_and(s, lw_isinf(s, log_p), lw_logical_not(s, target));
    return lw_multiply(s, target, lw_where(s, is_masked, lw_int(s, 0), log_p));
}

/* (logits, labels, the examples that count or NULL) -> (losses). Zeros stand in for the logits of
 * the others, which as padding may be anything, so that their gradient is 0 and never NaN. */
static array_list loss_of_each(lw_scope *s, array_list inputs, void *label_smoothing) {
    lw_array *logits = inputs.items[0], *labels = inputs.items[1], *counts = inputs.items[2];
    lw_dim classes = logits->shape[logits->rank - 1];
    if (counts) logits = lw_where(s, lw_expand_dims(s, counts, 1, last_axis), logits, lw_int(s, 0));
    lw_array *log_p = lw_log_softmax(s, widened(s, logits), 1, last_axis);
    lw_array *terms = are_probabilities(labels) ? terms_of_probabilities(s, log_p, labels)
                                                : terms_of_classes(s, log_p, labels, classes);
    lw_array *likelihood = lw_sum(s, terms, 1, last_axis, false);
    double spread = *(const double *)label_smoothing;
    if (spread > 0)
        likelihood =
            lw_add(s, lw_multiply(s, lw_float(s, 1 - spread), likelihood),
                   lw_multiply(s, lw_float(s, spread), lw_mean(s, log_p, 1, last_axis, false)));
    return only_result(s, lw_subtract(s, lw_int(s, 0), likelihood));
}

static void check_labels(lw_scope *s, const lw_array *logits, const lw_array *labels, int axis) {
    bool has_classes = are_probabilities(labels);
    bool fits = labels->rank == logits->rank - !has_classes;
    for (int i = 0; fits && i < labels->rank; i++)
        fits = require(s, name, labels->shape[i], DIM_EQUAL,
                       logits->shape[i + (!has_classes && i >= axis)]);
    if (!fits)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: %s labels of shape %s do not suit logits of shape %s. Give an integer for "
                   "each example, without axis %d, or a float for each logit",
                   name, lw_dtype_name(labels->dtype), array_shape_phrase(labels).chars,
                   array_shape_phrase(logits).chars, axis);
}

static void check_options(lw_scope *s, const lw_cross_entropy_options *given,
                          const lw_array *labels) {
    if ((unsigned)given->reduction > LW_LOSS_EACH)
        scope_fail(s, LW_ERROR_VALUE, "%s: %d is no reduction", name, (int)given->reduction);
    if (!(given->label_smoothing >= 0 && given->label_smoothing <= 1))
        scope_fail(s, LW_ERROR_VALUE, "%s: label_smoothing must be from 0 to 1, not %g", name,
                   given->label_smoothing);
    if (given->ignored_label && are_probabilities(labels))
        scope_fail(s, LW_ERROR_TYPE, "%s: only integer labels can be ignored, but these are %s",
                   name, lw_dtype_name(labels->dtype));
}

/* `counts` marks the examples that are not ignored, or is NULL if all do. */
static lw_array *reduce_losses(lw_scope *s, lw_array *losses, lw_array *counts,
                               lw_loss_reduction reduction) {
    if (counts) losses = lw_where(s, counts, losses, lw_int(s, 0));
    if (reduction == LW_LOSS_EACH) return losses;
    if (reduction == LW_LOSS_MEAN && !counts) return lw_mean(s, losses, LW_ALL_AXES, NULL, false);
    lw_array *total = lw_sum(s, losses, LW_ALL_AXES, NULL, false);
    if (reduction == LW_LOSS_SUM) return total;
    return lw_divide(s, total,
                     lw_sum(s, lw_astype(s, counts, total->dtype), LW_ALL_AXES, NULL, false));
}

lw_array *lw_cross_entropy(lw_scope *s, lw_array *logits, lw_array *labels, int axis,
                           const lw_cross_entropy_options *options) {
    lw_cross_entropy_options given;
    if (!options_read(s, name, options, &given, sizeof given) || !real_check(s, name, logits) ||
        !real_check(s, name, labels))
        return poison;
    axis = axis_resolve(s, name, axis, logits->rank);
    check_options(s, &given, labels);
    if (scope_ok(s)) check_labels(s, logits, labels, axis);
    if (!scope_ok(s)) return poison;

    lw_array *counts = NULL;
    if (given.ignored_label) {
        labels = lw_astype(s, labels, LW_INT64);
        counts = lw_not_equal(s, labels, lw_int(s, *given.ignored_label));
        labels = lw_where(s, counts, labels, lw_int(s, 0));
    }
    labels = are_probabilities(labels)
                 ? move_axis(s, labels, axis, -1)
                 : checked_choices(s, name, "labels", labels, logits->shape[axis], "classes");
    array_list losses = run_layer(s, (routine){loss_of_each, &given.label_smoothing},
                                  LIST_OF(move_axis(s, logits, axis, -1), labels, counts));
    return reduce_losses(s, first_of(losses), counts, given.reduction);
}
