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
        offsets[i] = (index < (uint64_t)size) & (start != NO_OFFSET) ? offset : NO_OFFSET;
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

/* A word moves right by the number of smaller words after it, and left by the number of larger ones
 * before it. Counting those needs no branch. */
static void settle(uint64_t *to, const uint64_t *from, int64_t count, int64_t reach) {
    typedef int64_t vector __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
    enum { PIECE = 256, WIDTH = sizeof(vector) / 8, MARGIN = LONGEST_REACH };
    const uint64_t sign = UINT64_C(1) << 63; /* signed comparisons are the cheaper */
    int64_t padded[MARGIN + PIECE + WIDTH + MARGIN], *window = padded + MARGIN, moves[PIECE];
    for (int64_t first = 0; first < count; first += PIECE) {
        int64_t left = count - first, length = left < PIECE ? left : PIECE;
        int64_t begin = first ? -MARGIN : 0, end = left < PIECE + MARGIN ? left : PIECE + MARGIN;
        FOR_EACH(i, MARGIN) padded[i] = INT64_MIN;
        FOR_EACH(i, WIDTH + MARGIN) window[length + i] = INT64_MAX;
        for (int64_t i = begin; i < end; i++) window[i] = (int64_t)(from[first + i] ^ sign);
        for (int64_t i = 0; i < length; i += WIDTH) {
            vector own = *(vector *)(window + i), right = {0}, back = {0};
            for (int64_t distance = 1; distance <= reach; distance++) {
                right -= *(vector *)(window + i + distance) < own;
                back -= *(vector *)(window + i - distance) > own;
            }
            *(vector *)(moves + i) = right - back;
        }
        for (int64_t i = 0; i < length; i++) to[first + i + moves[i]] = (uint64_t)window[i] ^ sign;
    }
}

static const position_loops positions_table = {any_outside, step_offsets, span_of, settle};
