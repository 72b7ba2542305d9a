#include "io/utf8.h"

static int continuation_count(uint32_t code) {
    return (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

int utf8_length(const char *character) {
    const uint8_t *next = (const uint8_t *)character;
    uint32_t code = *next++;
    if (code < 0x80) return 1;
    if (code < 0xC0 || code >= 0xF8) return 0;
    int following = 1 + (code >= 0xE0) + (code >= 0xF0);
    code &= 0x3Fu >> following;
    for (int i = 0; i < following; i++) {
        if ((*next & 0xC0) != 0x80) return 0;
        code = code << 6 | (*next++ & 0x3Fu);
    }
    bool is_surrogate = code >= 0xD800 && code < 0xE000;
    if (continuation_count(code) != following || is_surrogate || code > 0x10FFFF) return 0;
    return 1 + following;
}

bool is_utf8(const char *text) {
    for (int length; *text; text += length) {
        length = utf8_length(text);
        if (length == 0) return false;
    }
    return true;
}

char *utf8_put(char *destination, uint32_t code) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int following = continuation_count(code);
    *destination++ = (char)(leads[following] | code >> 6 * following);
    while (following-- > 0) *destination++ = (char)(0x80 | (code >> 6 * following & 0x3F));
    return destination;
}
