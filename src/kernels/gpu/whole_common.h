/* What the whole-array kernels share: moving elements whatever their dtype, and indices. */
#ifndef LANEWISE_KERNELS_GPU_WHOLE_COMMON_H
#define LANEWISE_KERNELS_GPU_WHOLE_COMMON_H

#include "kernels/gpu/whole_plans.h"

/* The typed array that begins `offset` bytes into a buffer. */
#define ARRAY(type, buffer, offset) (&AT(type, buffer, offset))

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Of at most 8 bytes. */
static inline uint64_t load_bits(GLOBAL char *from, int64_t size) {
    if (size == 8) return AT(uint64_t, from, 0);
    if (size == 4) return AT(uint32_t, from, 0);
    return size == 2 ? AT(uint16_t, from, 0) : AT(uint8_t, from, 0);
}

/* Copies an element if `is_there`, and else writes a zero without reading. */
static inline void copy_element(GLOBAL char *to, GLOBAL char *from, int64_t size, bool is_there) {
    uint64_t bits = is_there ? load_bits(from, least(size, 8)) : 0;
    if (size == 1) AT(uint8_t, to, 0) = (uint8_t)bits;
    if (size == 2) AT(uint16_t, to, 0) = (uint16_t)bits;
    if (size == 4) AT(uint32_t, to, 0) = (uint32_t)bits;
    if (size >= 8) AT(uint64_t, to, 0) = bits;
    if (size == 16) AT(uint64_t, to, 8) = is_there ? AT(uint64_t, from, 8) : 0;
}

/* A negative index counts from the end. One that is out of range gives -1. */
static inline int64_t wrapped_index(int64_t index, int64_t size) {
    if (index < 0) index += size;
    return index >= 0 && index < size ? index : -1;
}

#endif
