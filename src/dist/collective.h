/* What the collective primitives share.
 *
 * They are effects, so they keep their order. Their predicate is always true: a rank must take part
 * even if none of its own items takes the branch. For the same reason a rule does the same on every
 * rank, and gives zeros where another would give NULL. */
#ifndef LANEWISE_DIST_COLLECTIVE_H
#define LANEWISE_DIST_COLLECTIVE_H

#include "dist/exchange.h"
#include "ops/ops.h"

extern const primitive all_sum_primitive, all_gather_primitive, from_root_primitive;

/* How the attributes of each begin. */
typedef struct {
    const char *operation; /* as the user knows it */
    job_place place;
} collective;

#define COLLECTIVE_FIELDS                                                                          \
    FIELD(collective, operation, FIELD_TEXT),                                                      \
        {"rank", FIELD_INTEGER, offsetof(collective, place.rank)}, {                               \
        "size", FIELD_INTEGER, offsetof(collective, place.size)                                    \
    }

static inline collective collective_named(lw_scope *s, const char *operation) {
    return (collective){operation, place_in_job(s, operation)};
}

/* For `perform`: whether there are other ranks to talk to. It is an error to run at another place
 * than the call was traced at. */
bool has_other_ranks(lw_scope *s, const call *c);
/* The `can_inline` rule of a collective that is the identity on one process. */
bool is_alone(const call *c);

/* Converts concrete values from any device into memory on the host. */
void copy_to_host(lw_scope *s, lw_array *source, lw_array *destination);

/* The sum over the ranks of factor * x, for each array. The factor is a float64 scalar on the host,
 * which is not differentiated, and 0 cancels even a NaN. */
array_list weighted_sums(lw_scope *s, const char *operation, lw_array *factor, array_list arrays);
lw_array *sum_over_ranks(lw_scope *s, const char *operation, lw_array *x);
lw_array *mean_over_ranks(lw_scope *s, const char *operation, lw_array *x);
/* This rank's term of such a sum, in the dtype that arithmetic on `x` is done in. */
lw_array *weighted(lw_scope *s, lw_array *factor, lw_array *x);

/* Joins the ranks' arrays along an axis that is counted from the front. `lengths` is a vector of
 * int64 with each rank's length there, and `total` is their sum. */
lw_array *join_shares(lw_scope *s, const char *operation, lw_array *x, int axis, lw_array *lengths,
                      lw_dim total);
/* Learns those two from the other ranks. */
lw_array *gather_lengths(lw_scope *s, const char *operation, lw_dim own, lw_dim *total);

#endif
