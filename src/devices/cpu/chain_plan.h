/* Running an elementwise region as a chain, where it is all plain arithmetic in one real dtype. */
#ifndef LANEWISE_DEVICES_CPU_CHAIN_PLAN_H
#define LANEWISE_DEVICES_CPU_CHAIN_PLAN_H

#include "devices/cpu/tile_plan.h"

/* If it suits, this sets the chain of a plan whose tile has been sized, and sizes that anew. */
void plan_chain(lw_scope *s, tile_plan *plan);

#endif
