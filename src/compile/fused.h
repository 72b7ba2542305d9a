/* Making one node of a group. */
#ifndef LANEWISE_COMPILE_FUSED_H
#define LANEWISE_COMPILE_FUSED_H

#include "compile/footprint.h"
#include "graph/region_node.h"
#include "region/slot_view.h"

/* What is known of a value while its region is built. */
typedef struct {
    bool is_member; /* some member makes it */
    bool is_needed; /* by a member that is inside */
    bool is_output;
    value *stored;   /* unless NULL, no node makes it: it is this, converted as it is loaded */
    slot_view view;  /* no source until it is made or loaded */
    slot *last_read; /* its rows in order, as the last step to ask had them broadcast */
} region_value;

/* The members that are inside, as one node that belongs to `g` but is not linked yet. Its results
 * have the numbers of the values that they replace. `values` is indexed by those numbers. */
node *build_fused_node(lw_scope *s, graph *g, const member *members, region_value *values);

#endif
