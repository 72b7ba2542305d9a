/* The CPU's texts of the lane kernels, in a source for a GPU. */
#ifndef LANEWISE_DEVICES_GPU_ITEMS_LANE_TEXT_H
#define LANEWISE_DEVICES_GPU_ITEMS_LANE_TEXT_H

#include "devices/gpu/source.h"
#include "region/region.h"

/* The name of the text, and of its function. */
const char *lane_text_name(lane_kernel_id kernel);

/* Before the first instance. */
void configure_lane_texts(source *src, bool is_interleaved);
void instantiate_lane_text(source *src, const region_step *lanes, const char *suffix);

/* For one item, in real numbers. */
int64_t lane_scratch_size(const region_step *lanes);

#endif
