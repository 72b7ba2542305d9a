/* Checks on a user's integers that name the position and the value of the first that is wrong. They
 * are effects, so they also happen when traced. Each returns its array as int64. */
#ifndef LANEWISE_TRAIN_LIST_CHECKS_H
#define LANEWISE_TRAIN_LIST_CHECKS_H

#include "ops/ops.h"

/* Each picks one of `count` things, and none counts from the end. `role` names the array. */
lw_array *checked_choices(lw_scope *s, const char *operation, const char *role, lw_array *choices,
                          lw_dim count, const char *things);

typedef enum { SUM_EQUALS, SUM_DIVIDES } sum_rule;

/* A vector with no negative element, whose sum has that relation to the `count` of some things. */
lw_array *checked_lengths(lw_scope *s, const char *operation, lw_array *lengths, sum_rule rule,
                          lw_dim count, const char *things);

/* Whether `x` is an array with one axis. */
bool vector_check(lw_scope *s, const char *operation, const char *role, const lw_array *x);

#endif
