/* Loops over 64-bit indices and sorting words, which gain most from wide vectors. */
#include "kernels/word_sort.h"

static bool any_outside(const int64_t *indices, int64_t count, index_bounds bounds) {
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; i++) bits |= outside_bit(indices[i], bounds);
    return bits >> 63;
}

static void step_offsets(int64_t *offsets, const int64_t *starts, const int64_t *indices,
                         int64_t count, int64_t size, int64_t stride) {
    FOR_EACH(i, count) {
        int64_t start = starts[i];
        uint64_t index = (uint64_t)(indices[i] + (size & (indices[i] >> 63)));
        int64_t offset = (int64_t)((uint64_t)start + index * (uint64_t)stride);
        offsets[i] = (index < (uint64_t)size) & (start != NO_OFFSET) ? offset : NO_OFFSET;
    }
}

static const position_loops positions_table = {
    .any_outside = any_outside,
    .step_offsets = step_offsets,
    .span_of = span_of,
    .sort_few = sort_few,
#ifdef HAS_PARTITION
    .partition = partition,
#endif
};
