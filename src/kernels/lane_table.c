/* The lane kernels. This file is compiled once for each element type and instruction set, and
 * LANE_TABLE names the table that the build exports. The texts share one build since reading the
 * header of the intrinsics takes about as long as compiling one of them. */
#include "kernels/lane_texts.h" /* which CMake writes: it includes lane_kernel.h for each text */

#define LIST(id, text) [id] = &text##_entry,

const lane_table LANE_TABLE = {LANE_WIDTH, {LANE_KERNELS(LIST)}};
