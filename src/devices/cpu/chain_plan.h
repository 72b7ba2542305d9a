/* Finding the steps that can run as chains: plain arithmetic in one real dtype. */
#ifndef LANEWISE_DEVICES_CPU_CHAIN_PLAN_H
#define LANEWISE_DEVICES_CPU_CHAIN_PLAN_H

#include "devices/cpu/tile_plan.h"

/* Makes one chain of all an elementwise region, and sizes its tile anew. False if that does not
 * suit. */
bool plan_whole_chain(lw_scope *s, tile_plan *plan);

/* Makes a chain of each run of arithmetic, as between the sums of a norm, unless tiles are
 * packed. The chains take over the lookaheads that they can. */
void plan_partial_chains(lw_scope *s, tile_plan *plan);

#endif
