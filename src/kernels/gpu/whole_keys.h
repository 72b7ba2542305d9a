/* Elements as integers in the same order, so that one kernel compares every dtype. The two zeros of
 * a float are equal, and NaN is the largest whichever way the order runs. */
#ifndef LANEWISE_KERNELS_GPU_WHOLE_KEYS_H
#define LANEWISE_KERNELS_GPU_WHOLE_KEYS_H

#include "kernels/gpu/whole_common.h"

static inline uint64_t key_at(GLOBAL char *element, key_format format) {
    uint64_t key = load_bits(element, format.size), sign = (uint64_t)1 << (8 * format.size - 1);
    if (format.kind == KEY_OF_BOOL) key = key != 0;
    if (format.kind == KEY_OF_SIGNED) key ^= sign;
    if (format.kind == KEY_OF_FLOAT) {
        uint64_t magnitude = key & ~sign;
        if (magnitude > (uint64_t)format.infinity) return ~(uint64_t)0;
        key = key & sign ? sign - magnitude : sign + magnitude;
    }
    return format.is_reversed ? ~key : key;
}

#endif
