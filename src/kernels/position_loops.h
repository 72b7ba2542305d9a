/* Loops over 64-bit indices and sorting words, which gain most from wide vectors. */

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
        offsets[i] = ((index < (uint64_t)size) & (start != NO_OFFSET)) ? offset : NO_OFFSET;
    }
}

static word_span span_of(const uint64_t *words, int64_t count) {
    uint64_t low = words[0], high = words[0], descents = 0;
    for (int64_t i = 1; i < count; i++) {
        low = words[i] < low ? words[i] : low;
        high = words[i] > high ? words[i] : high;
        descents += words[i] < words[i - 1];
    }
    return (word_span){low, high, descents == 0};
}

static const position_loops positions_table = {any_outside, step_offsets, span_of};
