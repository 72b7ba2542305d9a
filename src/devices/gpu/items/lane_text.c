#include "devices/gpu/items/lane_text.h"

#include "devices/cpu/isa.h"
#include "devices/gpu/items/chunks.h"

#define TEXT_NAME(id, text) [id] = #text,

const char *lane_text_name(lane_kernel_id kernel) {
    static const char *const names[] = {LANE_KERNELS(TEXT_NAME)};
    return names[kernel];
}

void configure_lane_texts(source *src, bool is_interleaved) {
    source_define(src, "ISA_SCALAR", "1");
    if (is_interleaved) source_define(src, "SCRATCH_GLOBAL", "%d", INTERLEAVED_ITEMS);
}

void instantiate_lane_text(source *src, const region_step *lanes, const char *suffix) {
    phrase path = {0};
    phrase_append(&path, "kernels/linalg/%s.h", lane_text_name(lanes->kernel));
    source_instantiate(src, path.chars, lanes->element, suffix);
}

int64_t lane_scratch_size(const region_step *lanes) {
    const lane_kernel *on_host = scalar_isa.lanes[lanes->element]->kernels[lanes->kernel];
    return (int64_t)on_host->scratch_size(lanes->problem);
}
