/* Dimensions: integers, or polynomials in named sizes.
 *
 * A symbolic dimension is a number from a reserved range, far from any size or offset, that names
 * an interned expression. Polynomials are canonical, and `==` on two dimensions proves them equal;
 * `!=` proves nothing, which is what dim_compare is for. Results are 0 once the scope has failed.
 */
#ifndef LANEWISE_SHAPE_DIM_H
#define LANEWISE_SHAPE_DIM_H

#include "base/text.h"
#include "lanewise/array.h"

#define FIRST_SYMBOLIC_DIM (-INT64_C(0x5D1E5D1E00000000))
enum { MAX_SYMBOLIC_DIMS = 1 << 27 };

static inline bool dim_is_symbolic(lw_dim d) {
    return (uint64_t)d - (uint64_t)FIRST_SYMBOLIC_DIM < MAX_SYMBOLIC_DIMS;
}

/* Inclusive. INT64_MIN and INT64_MAX mean that there is no bound. */
typedef struct {
    int64_t low, high;
} dim_range;

/* Symbols with the same name and range are the same symbol. */
lw_dim dim_symbol(lw_scope *s, const char *name, dim_range range);

/* One node however many terms there are, with like terms merged. */
lw_dim dim_sum(lw_scope *s, int64_t count, const lw_dim *terms);
lw_dim dim_add(lw_scope *s, lw_dim a, lw_dim b);
lw_dim dim_subtract(lw_scope *s, lw_dim a, lw_dim b);
lw_dim dim_multiply(lw_scope *s, lw_dim a, lw_dim b);
/* Both round down, as in Python. A symbolic divisor must turn out positive. */
lw_dim dim_divide(lw_scope *s, lw_dim a, lw_dim b);
lw_dim dim_remainder(lw_scope *s, lw_dim a, lw_dim b);
lw_dim dim_min(lw_scope *s, lw_dim a, lw_dim b);
lw_dim dim_max(lw_scope *s, lw_dim a, lw_dim b);

/* A range that holds every value that the dimension can take. */
dim_range dim_bounds(lw_dim d);

typedef enum { DIM_EQUAL, DIM_AT_MOST } dim_relation;
typedef enum { NO, YES, UNKNOWN } truth;

truth dim_compare(lw_scope *s, lw_dim a, dim_relation relation, lw_dim b);

bool dim_is_symbol(lw_dim d);

phrase dim_phrase(lw_dim d);

#endif
