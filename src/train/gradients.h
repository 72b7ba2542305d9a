/* Lists of gradients, each of which is dense, row-sparse or absent. */
#ifndef LANEWISE_TRAIN_GRADIENTS_H
#define LANEWISE_TRAIN_GRADIENTS_H

#include "array/list.h"
#include "lanewise/optim.h"

/* Whether the scope is good and each is well formed. */
bool gradients_check(lw_scope *s, const char *operation, int count, const lw_gradient *gradients);
/* For one that is: whether it is a gradient for an array of that shape. */
bool gradient_check_shape(lw_scope *s, const char *operation, int position, lw_gradient g,
                          const lw_array *like);

/* As a list of each one's values and indices in turn, with NULL for what it lacks. */
array_list gradients_list(lw_scope *s, int count, const lw_gradient *gradients);
static inline lw_gradient gradient_in(array_list list, int position) {
    lw_array *const *pair = list.items + 2 * (ptrdiff_t)position;
    return (lw_gradient){pair[0], pair[0] ? pair[1] : NULL};
}

/* A sparse one whose indices are a vector. */
lw_gradient gradient_as_list(lw_scope *s, lw_gradient g);
/* The same, with indices that are checked against the table's rows and are not negative. */
lw_gradient gradient_for_table(lw_scope *s, const char *operation, lw_gradient g,
                               const lw_array *table);

/* For such a list: as many rows again, of which one for each different index holds the sum of its
 * rows, and the others are zero. `places`, unless NULL, gets the place of each index's sum. */
lw_array *sum_repeated_rows(lw_scope *s, lw_gradient g, lw_array **places);

/* A bool scalar, from one pass that writes next to nothing. */
lw_array *gradients_are_finite(lw_scope *s, int count, const lw_gradient *gradients);

#endif
