/* What the autocast rules of the primitives that hold graphs or functions share. */
#ifndef LANEWISE_CONTROL_AUTOCAST_BODIES_H
#define LANEWISE_CONTROL_AUTOCAST_BODIES_H

#include "control/body.h"
#include "transforms/autocast.h"

/* A node's bodies, and its operands from the predicate on, which are their inputs. */
typedef struct {
    graph *bodies[2]; /* the second may be NULL */
    array_list operands;
    int state_count;    /* the state follows the predicate, and keeps its dtypes */
    int first_constant; /* the operands from here on are what the bodies closed over */
    bool are_branches;  /* whose outputs must agree */
} body_use;

/* The same under autocast. Rounded copies are made outside the bodies, so only once for all the
 * steps of a loop, and come as further operands just before the constants. */
typedef struct {
    graph *bodies[2];
    array_list operands;
    const bool *has_copy; /* for each of the old operands */
    int copy_count;
    int early_copy_count; /* the first ones, whose originals are not constants */
} cast_bodies;

cast_bodies autocast_bodies(lw_scope *s, caster *c, body_use use);

/* The rule of a custom_jvp for the function that `cast` made of `use`. Its arguments include the
 * copies. */
lw_function *autocast_jvp_rule(lw_scope *s, const caster *c, lw_function *rule, body_use use,
                               cast_bodies cast);

/* `f` under autocast, with inputs and outputs of the same dtypes as before. */
lw_function *autocast_inside(lw_scope *s, const caster *c, lw_function *f);

#endif
