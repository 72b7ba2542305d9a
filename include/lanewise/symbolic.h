/* Sizes that are known only when a function runs.
 *
 * A symbolic size is an lw_dim that names an expression in place of a number. It goes wherever an
 * lw_dim does, and lasts as long as the process. C's own operators mean nothing on it, except that
 * `==` proves two sizes equal. Every function here takes plain integers too. */
#ifndef LANEWISE_SYMBOLIC_H
#define LANEWISE_SYMBOLIC_H

#include "array.h"

/* In place of a maximum. */
#define LW_UNBOUNDED INT64_MAX

/* A size from `min`, which is at least 0, to `max`. The same name and bounds give the same size. */
LW_API lw_dim lw_dim_new(lw_scope *s, const char *name, int64_t min, int64_t max);
LW_API bool lw_dim_is_symbolic(lw_dim d);

/* Overflow is an error. Division rounds down, and a symbolic divisor must turn out positive. */
LW_API lw_dim lw_dim_add(lw_scope *s, lw_dim a, lw_dim b);
LW_API lw_dim lw_dim_subtract(lw_scope *s, lw_dim a, lw_dim b);
LW_API lw_dim lw_dim_multiply(lw_scope *s, lw_dim a, lw_dim b);
LW_API lw_dim lw_dim_floor_divide(lw_scope *s, lw_dim a, lw_dim b);
LW_API lw_dim lw_dim_remainder(lw_scope *s, lw_dim a, lw_dim b);
LW_API lw_dim lw_dim_min(lw_scope *s, lw_dim a, lw_dim b);
LW_API lw_dim lw_dim_max(lw_scope *s, lw_dim a, lw_dim b);
/* Forms no partial sums, which a loop over lw_dim_add would, at a quadratic cost. */
LW_API lw_dim lw_dim_sum(lw_scope *s, int64_t count, const lw_dim *terms);

/* Every value that the size can take lies between these. INT64_MIN and INT64_MAX mean no bound. */
LW_API int64_t lw_dim_lower_bound(lw_dim d);
LW_API int64_t lw_dim_upper_bound(lw_dim d);

typedef enum {
    LW_LESS,
    LW_LESS_EQUAL,
    LW_EQUAL,
    LW_NOT_EQUAL,
    LW_GREATER,
    LW_GREATER_EQUAL
} lw_relation;
typedef enum { LW_NEVER, LW_ALWAYS, LW_UNDECIDED } lw_verdict;

LW_API lw_verdict lw_dim_compare(lw_scope *s, lw_dim a, lw_relation relation, lw_dim b);

/* Such as "2*a + b + 5", cut short if it is long. The text belongs to the scope. */
LW_API const char *lw_dim_text(lw_scope *s, lw_dim d);

/* A dtype and a shape, which may be symbolic, as an array without contents: an input for
 * lw_make_graph and its kin. Computing with it is an error. */
LW_API lw_array *lw_placeholder(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape);

/* The size as a number in a formula, like lw_int. lw_arange, lw_repeat and lw_fori_loop see the
 * size in it. */
LW_API lw_array *lw_dim_value(lw_scope *s, lw_dim size);
/* The reverse: an integer scalar as a size, which is symbolic if the scalar is traced. A value
 * outside the bounds is an error when it runs, and so is one that differs between items of vmap. */
LW_API lw_dim lw_dim_from(lw_scope *s, lw_array *x, int64_t min, int64_t max);

/* An error, with this message, when the function runs and any element of the bool `condition` is
 * false. A branch that is not taken raises nothing. The message may be NULL. */
LW_API void lw_check(lw_scope *s, lw_array *condition, const char *message);
/* The same for a relation between sizes. One that always holds costs nothing. */
LW_API void lw_check_dims(lw_scope *s, lw_dim a, lw_relation relation, lw_dim b,
                          const char *message);

/* Cuts an axis into `count` parts of these lengths, which must add up to its size. Unlike positions
 * for lw_split, symbolic lengths cost time in proportion to their number. */
LW_API void lw_split_by_dims(lw_scope *s, lw_array *x, int axis, int count, const lw_dim *lengths,
                             lw_array **parts);

#endif
