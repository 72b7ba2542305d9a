/* Comparing dimensions, and the least and the greatest of two. */
#include "base/scope.h"
#include "shape/terms.h"

enum { PROOF_STEPS = 48 };

typedef struct {
    lw_scope *s;
    int steps_left;
} prover;

static bool is_never_negative(prover *p, lw_dim d);

static bool holds_with(prover *p, lw_dim d, term t, lw_dim bound) {
    return is_never_negative(p, with_monomial_replaced(p->s, d, t, bound));
}

/* a - b + 1 <= b (a // b) <= a. An integer d is at least 0 if b d + b - 1 is. */
static bool holds_for_quotient(prover *p, lw_dim d, term t, lw_dim a, lw_dim b) {
    lw_scope *s = p->s;
    if (dim_is_symbolic(b))
        return t.coefficient < 0 && dim_bounds(a).low >= 0 && holds_with(p, d, t, a);
    lw_dim scaled = plain_sum(s, 2, (lw_dim[]){dim_multiply(s, d, b), b - 1});
    return holds_with(p, scaled, (term){dim_multiply(s, t.monomial, b), t.coefficient},
                      t.coefficient > 0 ? dim_add(s, a, 1 - b) : a);
}

/* Tries with one atom replaced by what bounds it, on the side that makes the sum smaller. */
static bool holds_without(prover *p, lw_dim d, term t) {
    const expression *e = expression_of(t.monomial);
    if (!e || e->kind == EXPRESSION_SYMBOL || e->kind == EXPRESSION_PRODUCT) return false;
    lw_dim a = e->words[0], b = e->words[1];
    if (e->kind == EXPRESSION_QUOTIENT) return holds_for_quotient(p, d, t, a, b);
    if (e->kind == EXPRESSION_REMAINDER)
        return t.coefficient < 0 && (holds_with(p, d, t, dim_add(p->s, b, -1)) ||
                                     (dim_bounds(a).low >= 0 && holds_with(p, d, t, a)));
    if ((e->kind == EXPRESSION_MIN) == (t.coefficient > 0))
        return holds_with(p, d, t, a) && holds_with(p, d, t, b);
    return holds_with(p, d, t, a) || holds_with(p, d, t, b);
}

/* Ranges forget how atoms are related, as in min(x, y) <= x, which clamped slices lean on. */
static bool is_never_negative(prover *p, lw_dim d) {
    dim_range range = dim_bounds(d);
    if (!scope_ok(p->s) || range.high < 0) return false;
    if (range.low >= 0) return true;
    int64_t count = term_count(d);
    for (int64_t i = count - 1; i >= 0 && count <= SHORT_SUM && p->steps_left > 0; i--) {
        p->steps_left--;
        if (holds_without(p, d, term_at(d, i))) return true;
    }
    return false;
}

/* Whether a + margin <= b for certain. An attempt that overflows is no proof, and no error. */
static bool proves_at_most(lw_scope *s, lw_dim a, int64_t margin, lw_dim b) {
    if (!scope_ok(s)) return false;
    lw_scope attempt;
    scope_init(&attempt, NULL);
    lw_dim gap = dim_sum(&attempt, 3, (lw_dim[]){b, dim_multiply(&attempt, a, -1), -margin});
    bool proved = is_never_negative(&(prover){&attempt, PROOF_STEPS}, gap);
    if (attempt.status == LW_ERROR_MEMORY) scope_fail(s, LW_ERROR_MEMORY, "%s", attempt.message);
    scope_destroy(&attempt);
    return proved;
}

truth dim_compare(lw_scope *s, lw_dim a, dim_relation relation, lw_dim b) {
    if (a == b) return YES;
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b))
        return relation == DIM_AT_MOST && a < b ? YES : NO;
    dim_range of_a = dim_bounds(a), of_b = dim_bounds(b);
    if (relation == DIM_AT_MOST && of_a.high <= of_b.low) return YES;
    if (of_a.low > of_b.high || proves_at_most(s, b, 1, a)) return NO;
    if (!proves_at_most(s, a, 0, b)) return UNKNOWN;
    if (relation == DIM_AT_MOST || proves_at_most(s, b, 0, a)) return YES;
    return proves_at_most(s, a, 1, b) ? NO : UNKNOWN;
}

/* Whether `a` is at least as far out as `b`, in the direction of this kind of extreme. */
static bool wins(lw_scope *s, expression_kind kind, lw_dim a, lw_dim b) {
    return (kind == EXPRESSION_MIN ? dim_compare(s, a, DIM_AT_MOST, b)
                                   : dim_compare(s, b, DIM_AT_MOST, a)) == YES;
}

/* max(max(x, y) + k, rival) = max(x + k, rival) if y + k never beats the rival. So slices of slices
 * do not nest. */
static lw_dim without_loser(lw_scope *s, expression_kind kind, lw_dim d, lw_dim rival) {
    int64_t count = term_count(d);
    term last = term_at(d, count - 1);
    const expression *inner =
        count <= 2 && last.coefficient == 1 ? as_kind(last.monomial, kind) : NULL;
    for (int i = 0; inner && i < 2; i++)
        if (wins(s, kind, rival, dim_add(s, inner->words[i], constant_term(d))))
            return dim_add(s, inner->words[1 - i], constant_term(d));
    return d;
}

static lw_dim extreme(lw_scope *s, expression_kind kind, lw_dim a, lw_dim b) {
    if (wins(s, kind, a, b)) return a;
    if (wins(s, kind, b, a)) return b;
    a = without_loser(s, kind, a, b);
    b = without_loser(s, kind, b, a);
    return expression_intern(s, kind, 2, (lw_dim[]){a < b ? a : b, a < b ? b : a});
}

lw_dim dim_min(lw_scope *s, lw_dim a, lw_dim b) {
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b)) return a < b ? a : b;
    return extreme(s, EXPRESSION_MIN, a, b);
}

lw_dim dim_max(lw_scope *s, lw_dim a, lw_dim b) {
    if (!dim_is_symbolic(a) && !dim_is_symbolic(b)) return a < b ? b : a;
    return extreme(s, EXPRESSION_MAX, a, b);
}
