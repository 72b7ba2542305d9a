/* The list of the lane kernels. This file is compiled once for each element type and instruction
 * set, and LANE_TABLE names the table that the build exports. */
#include "kernels/lane_table.h"

#include "kernels/lanes/lane.h"

#define JOIN(table, text) table##_##text
#define KERNEL_OF(table, text) JOIN(table, text)
#define DECLARE(id, text) extern const lane_kernel KERNEL_OF(LANE_TABLE, text);
#define LIST(id, text) [id] = &KERNEL_OF(LANE_TABLE, text),

LANE_KERNELS(DECLARE)

const lane_table LANE_TABLE = {LANE_WIDTH, {LANE_KERNELS(LIST)}};
