/* The steps of a region, on one tile. */
#ifndef LANEWISE_DEVICES_CPU_TILE_STEPS_H
#define LANEWISE_DEVICES_CPU_TILE_STEPS_H

#include "base/parallel.h"
#include "devices/cpu/tile_plan.h"

/* Leaves out the shared steps if their results are there already. Returns false if it was stopped.
 */
bool run_steps(const tile_plan *plan, bool shared_are_done, worker *self);

#endif
