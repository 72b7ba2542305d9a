/* A region as a kernel of its own, in which the sizes of cores are constants. Batches, offsets and
 * strides come at run time. */
#ifndef LANEWISE_DEVICES_GPU_ITEMS_PRINTED_H
#define LANEWISE_DEVICES_GPU_ITEMS_PRINTED_H

#include "devices/gpu/items/plan.h"

void run_printed(lw_scope *s, const item_plan *plan);

#endif
