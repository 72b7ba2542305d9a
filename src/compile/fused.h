/* A node that is a region of many steps. Only the compiler makes these. */
#ifndef LANEWISE_COMPILE_FUSED_H
#define LANEWISE_COMPILE_FUSED_H

#include "compile/footprint.h"
#include "region/slot_view.h"

/* What is known of a value while its region is built. */
typedef struct {
    bool is_member; /* some member makes it */
    bool is_needed; /* by a member that is inside */
    bool is_output;
    slot_view view;  /* no source until it is made or loaded */
    slot *last_read; /* its rows in order, as the last step to ask had them broadcast */
} region_value;

typedef struct {
    object header;
    region region;
} fused_region;

typedef struct {
    fused_region *fused;
    const char *steps; /* the names of the primitives that it stands for */
} fused_attributes;

/* The members that are inside, as one node that belongs to `g` but is not linked yet. Its results
 * have the numbers of the values that they replace. `values` is indexed by those numbers. */
node *build_fused_node(lw_scope *s, graph *g, const member *members, region_value *values);

/* An empty region that belongs to the scope, or NULL. */
fused_region *fused_region_new(lw_scope *s, int input_count, int output_count);

extern const primitive fused_descriptor;

static inline bool is_fused(const node *n) { return n->primitive == &fused_descriptor; }

#endif
