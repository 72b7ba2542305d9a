/* The public arithmetic of dimensions. */
#include "lanewise/symbolic.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/scope.h"
#include "shape/dim.h"

/* Bytes beyond ASCII pass, for names in any script. */
static bool is_identifier(const char *name) {
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (*c < 128 && *c != '_' && !isalnum(*c)) return false;
    return !isdigit((unsigned char)*name);
}

lw_dim lw_dim_new(lw_scope *s, const char *name, int64_t min, int64_t max) {
    if (!name || !is_identifier(name))
        scope_fail(s, LW_ERROR_VALUE,
                   "the name of a size must be letters, digits and underscores, with no digit "
                   "first, not \"%s\"",
                   name ? name : "");
    else if (min < 0)
        scope_fail(s, LW_ERROR_VALUE, "size %s: its minimum must be at least 0, not %" PRId64, name,
                   min);
    return scope_ok(s) ? dim_symbol(s, name, (dim_range){min, max}) : 0;
}

bool lw_dim_is_symbolic(lw_dim d) { return dim_is_symbolic(d); }

lw_dim lw_dim_add(lw_scope *s, lw_dim a, lw_dim b) { return dim_add(s, a, b); }
lw_dim lw_dim_subtract(lw_scope *s, lw_dim a, lw_dim b) { return dim_subtract(s, a, b); }
lw_dim lw_dim_multiply(lw_scope *s, lw_dim a, lw_dim b) { return dim_multiply(s, a, b); }
lw_dim lw_dim_floor_divide(lw_scope *s, lw_dim a, lw_dim b) { return dim_divide(s, a, b); }
lw_dim lw_dim_remainder(lw_scope *s, lw_dim a, lw_dim b) { return dim_remainder(s, a, b); }
lw_dim lw_dim_min(lw_scope *s, lw_dim a, lw_dim b) { return dim_min(s, a, b); }
lw_dim lw_dim_max(lw_scope *s, lw_dim a, lw_dim b) { return dim_max(s, a, b); }

lw_dim lw_dim_sum(lw_scope *s, int64_t count, const lw_dim *terms) {
    if (count < 0 || (count > 0 && !terms))
        scope_fail(s, LW_ERROR_VALUE, "lw_dim_sum: no list of %" PRId64 " terms was given", count);
    return scope_ok(s) ? dim_sum(s, count, terms) : 0;
}

int64_t lw_dim_lower_bound(lw_dim d) { return dim_bounds(d).low; }
int64_t lw_dim_upper_bound(lw_dim d) { return dim_bounds(d).high; }

lw_verdict lw_dim_compare(lw_scope *s, lw_dim a, lw_relation relation, lw_dim b) {
    if ((unsigned)relation > LW_GREATER_EQUAL)
        scope_fail(s, LW_ERROR_VALUE, "%d is not a relation between sizes", (int)relation);
    if (!scope_ok(s)) return LW_UNDECIDED;
    bool of_equality = relation == LW_EQUAL || relation == LW_NOT_EQUAL;
    bool swaps = relation == LW_LESS || relation == LW_GREATER_EQUAL;
    bool negates = relation == LW_NOT_EQUAL || relation == LW_LESS || relation == LW_GREATER;
    truth known =
        dim_compare(s, swaps ? b : a, of_equality ? DIM_EQUAL : DIM_AT_MOST, swaps ? a : b);
    if (known == UNKNOWN) return LW_UNDECIDED;
    return (known == YES) != negates ? LW_ALWAYS : LW_NEVER;
}

const char *lw_dim_text(lw_scope *s, lw_dim d) {
    phrase text = dim_phrase(d);
    char *chars = scope_allocate(s, (int64_t)text.length + 1, 1);
    return chars ? memcpy(chars, text.chars, text.length) : "";
}
