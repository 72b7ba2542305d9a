/* Refusing a derivative that would come out wrong. */
#ifndef LANEWISE_LINALG_DERIVATIVE_LIMIT_H
#define LANEWISE_LINALG_DERIVATIVE_LIMIT_H

#include "ops/ops.h"

/* `x`, through which only `order` nested derivatives may pass. One more is an error, with a message
 * that must be a constant. */
lw_array *limit_derivatives(lw_scope *s, lw_array *x, int order, const char *message);

#endif
