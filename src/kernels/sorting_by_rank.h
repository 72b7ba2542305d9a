/* Sorting a few keys with ordinary vectors. */

typedef scalar vector __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
enum { WIDTH = VECTOR_BYTES / sizeof(scalar), FEW = 4 * WIDTH };

/* An element's place is the number of smaller ones, and counting those needs no branch. Equal ones
 * share a place, and leave holes after it. */
static inline __attribute__((always_inline)) void place_by_rank(scalar *to, const scalar *from,
                                                                int count, int vectors) {
    scalar own[FEW], places[FEW];
    vector ranks[FEW / WIDTH] = {{0}};
    for (int i = 0; i < vectors * WIDTH; i++) own[i] = i < count ? from[i] : 0;
    for (int j = 0; j < count; j++)
        for (int v = 0; v < vectors; v++) ranks[v] -= from[j] < ((vector *)own)[v];
    for (int v = 0; v < vectors; v++) ((vector *)places)[v] = ranks[v];
    uint64_t filled = 0;
    for (int i = 0; i < count; i++) {
        to[places[i]] = own[i];
        filled |= UINT64_C(1) << places[i];
    }
    for (uint64_t holes = ~filled & UINT64_MAX >> (64 - count); holes; holes &= holes - 1)
        to[__builtin_ctzll(holes)] = to[__builtin_ctzll(holes) - 1];
}

static inline void insert_each(scalar *to, const scalar *from, int count) {
    for (int i = 0; i < count; i++) {
        scalar x = from[i];
        for (int j = 0; j < i; j++) {
            scalar swap = (x ^ to[j]) & -(scalar)(x < to[j]);
            to[j] ^= swap;
            x ^= swap;
        }
        to[i] = x;
    }
}

static void sort_few(scalar *to, const scalar *from, int count) {
    switch (count <= 4 ? 0 : (count + WIDTH - 1) / WIDTH) {
    case 0: insert_each(to, from, count); break;
    case 1: place_by_rank(to, from, count, 1); break;
    case 2: place_by_rank(to, from, count, 2); break;
    case 3: place_by_rank(to, from, count, 3); break;
    default: place_by_rank(to, from, count, 4); break;
    }
}
