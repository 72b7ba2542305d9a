#include "io/crc32.h"

#include <pthread.h>

#include "io/bytes.h"

enum { STRIDE = 16 };

/* remainders[k][b] is what byte b adds when k more bytes follow it. The checksum is linear, so the
 * bytes of a stride are looked up independently. */
static uint32_t remainders[STRIDE][256];

static uint32_t after_byte(uint32_t crc, uint8_t byte) {
    return crc >> 8 ^ remainders[0][(uint8_t)crc ^ byte];
}

static void fill_remainders(void) {
    const uint32_t polynomial = 0xEDB88320;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? polynomial : 0);
        remainders[0][byte] = crc;
    }
    for (int k = 1; k < STRIDE; k++)
        for (int byte = 0; byte < 256; byte++)
            remainders[k][byte] = after_byte(remainders[k - 1][byte], 0);
}

static inline uint32_t of_word(uint32_t word, int following) {
    return (remainders[following + 3][word & 255] ^ remainders[following + 2][word >> 8 & 255]) ^
           (remainders[following + 1][word >> 16 & 255] ^ remainders[following][word >> 24]);
}

uint32_t crc32_update(uint32_t crc, const void *bytes, int64_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_remainders);
    const char *next = bytes;
    crc = ~crc;
    for (; size >= STRIDE; size -= STRIDE, next += STRIDE) {
        uint32_t words[4];
        memcpy(words, next, sizeof words);
        crc = of_word(words[3], 0) ^ of_word(words[2], 4) ^ of_word(words[1], 8) ^
              of_word(words[0] ^ crc, 12);
    }
    for (; size > 0; size--) crc = after_byte(crc, (uint8_t)*next++);
    return ~crc;
}
