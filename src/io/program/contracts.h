/* What a primitive takes for granted, because its composite sees to it and no transform can undo
 * it. A node from a file has had no composite. Whatever depends on sizes is for the shape rule
 * instead, since that runs again when they are known. */
#ifndef LANEWISE_IO_PROGRAM_CONTRACTS_H
#define LANEWISE_IO_PROGRAM_CONTRACTS_H

#include "graph/primitive.h"

/* Whether the call may be given to its primitive's rules. It has operands and attributes, each in
 * its saved form, and no results yet. */
bool require_contract(lw_scope *s, const call *c);

#endif
