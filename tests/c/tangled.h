/* Functions that use every construct of the C interface at once. */
#ifndef LANEWISE_TESTS_TANGLED_H
#define LANEWISE_TESTS_TANGLED_H

#include "lanewise/lanewise.h"

/* Of a float64 vector: from h = 1, for each x in turn, h becomes sin(h) x if x > 0 and exp(h x) if
 * not. Then h is squared twice. */
lw_function *tangled_loss(lw_scope *s);

/* Halves a vector until its largest element is at most 1. */
lw_function *halving_loop(lw_scope *s);

#endif
