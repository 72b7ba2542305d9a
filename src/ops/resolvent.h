/* What keeps the derivatives of a simple eigenpair exact when other eigenvectors are dependent, or
 * nearly so. Both need a Schur form, but only for the matrices that they change. All operands are
 * complex, and the attributes are those with which the eigenpairs were found. */
#ifndef LANEWISE_OPS_RESOLVENT_H
#define LANEWISE_OPS_RESOLVENT_H

#include "ops/decomposition.h"

/* V^-1, given an `inverse` of v that is not finite where there is none. A row that inverse
 * iteration gets more accurately is replaced, and one that can be had in neither way is zero. */
lw_array *left_eigenvectors(lw_scope *s, const decomposition_attributes *attributes, lw_array *a,
                            lw_array *w, lw_array *v, lw_array *inverse);

/* The y for which (w[j] I - a) y[:, j] = c[:, j], with zeros for a column of zeros. Where w[j] is
 * an eigenvalue it is moved by a rounding error, so y is of use only up to multiples of its vector.
 */
lw_array *resolvent(lw_scope *s, const decomposition_attributes *attributes, lw_array *a,
                    lw_array *w, lw_array *c);

#endif
