/* Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
 * 1, 2, 3", 2011). Each pair of words is one uint64, with the first word in the high half. */
static inline uint64_t threefry(uint64_t key, uint64_t counter) {
    const int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
    uint32_t keys[3] = {(uint32_t)(key >> 32), (uint32_t)key};
    keys[2] = keys[0] ^ keys[1] ^ 0x1BD11BDA;
    uint32_t x = (uint32_t)(counter >> 32) + keys[0], y = (uint32_t)counter + keys[1];
#pragma GCC unroll 20
    for (uint32_t round = 1; round <= 20; round++) {
        int rotation = rotations[(round - 1) % 8];
        x += y;
        y = (y << rotation | y >> (32 - rotation)) ^ x;
        if (round % 4 != 0) continue;
        x += keys[round / 4 % 3];
        y += keys[(round / 4 + 1) % 3] + round / 4;
    }
    return (uint64_t)x << 32 | y;
}
