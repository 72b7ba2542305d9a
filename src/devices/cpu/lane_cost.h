/* How long each build of a lane kernel takes. */
#ifndef LANEWISE_DEVICES_CPU_LANE_COST_H
#define LANEWISE_DEVICES_CPU_LANE_COST_H

#include "region/region.h"

typedef enum { BUILD_SINGLE, BUILD_WIDE, BUILD_LAPACK, BUILD_COUNT } lane_build;

/* Nanoseconds for one call: a whole group in the wide build, and else one matrix. They are infinite
 * where LAPACK has no routine for the step. */
typedef struct {
    double nanoseconds[BUILD_COUNT];
} lane_costs;

/* `item_bytes` is the size of one item's arguments, and `width` that of the wide build. */
lane_costs estimate_lane_costs(const region_step *lanes, int64_t item_bytes, int width);

#endif
