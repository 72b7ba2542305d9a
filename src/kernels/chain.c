/* Compiled for each real dtype and each instruction set with wide vectors, to define CHAIN_KERNEL.
 */
#include "kernels/chain.h"

#include "kernels/lanes/lane.h"
#include "kernels/prefetch.h"

enum {
    VECTORS = 8, /* enough to hide the choice of a link, and the latency of the last */
    BLOCK_BYTES = VECTORS * sizeof(native)
};

typedef native __attribute__((aligned(sizeof(real)), may_alias)) stored;

/* Into the first-level cache, once for each line. */
PREFETCHES void prefetch_vector(const stored *x, int position, int bytes_ahead) {
    if (position * sizeof *x % CACHE_LINE == 0)
        __builtin_prefetch((const char *)&x[position] + bytes_ahead, 0, 3);
}

#define EACH(statement)                                                                            \
    _Pragma("GCC unroll 16") for (int i = 0; i < VECTORS; i++) statement;                          \
    break
#define EACH_WITH_C(statement)                                                                     \
    c = native_of(*(const real *)rows[link->number_row]);                                          \
    EACH(statement)

static void run(const chain_link *links, char *const *rows, int64_t offset, int64_t end) {
    native a[VECTORS] = {0}, c;
    for (; offset < end; offset += BLOCK_BYTES)
        for (const chain_link *link = links; link->kind != LINK_END; link++) {
            stored *x = (stored *)(rows[link->row] + (offset & link->offset_mask));
            switch (link->kind) {
            case LINK_LOAD: EACH(a[i] = x[i]);
            case LINK_ADD: EACH(a[i] += x[i]);
            case LINK_MULTIPLY: EACH(a[i] *= x[i]);
            case LINK_SUBTRACT: EACH(a[i] -= x[i]);
            case LINK_SUBTRACT_FROM: EACH(a[i] = x[i] - a[i]);
            case LINK_DIVIDE: EACH(a[i] /= x[i]);
            case LINK_DIVIDE_INTO: EACH(a[i] = x[i] / a[i]);
            case LINK_LOAD + WITH_NUMBER: EACH_WITH_C(a[i] = c);
            case LINK_ADD + WITH_NUMBER: EACH_WITH_C(a[i] += c);
            case LINK_MULTIPLY + WITH_NUMBER: EACH_WITH_C(a[i] *= c);
            case LINK_SUBTRACT + WITH_NUMBER: EACH_WITH_C(a[i] -= c);
            case LINK_SUBTRACT_FROM + WITH_NUMBER: EACH_WITH_C(a[i] = c - a[i]);
            case LINK_DIVIDE + WITH_NUMBER: EACH_WITH_C(a[i] /= c);
            case LINK_DIVIDE_INTO + WITH_NUMBER: EACH_WITH_C(a[i] = c / a[i]);
            case LINK_LOAD_SCALED: EACH_WITH_C(a[i] = x[i] * c);
            case LINK_ADD_SCALED: EACH_WITH_C(a[i] += x[i] * c);
            case LINK_BYPASS:
                if ((uintptr_t)x % CACHE_LINE == 0) {
                    EACH(AVX(stream)((real *)&x[i], a[i]));
                }
                __attribute__((fallthrough));
            case LINK_STORE: EACH(x[i] = a[i]);
            case LINK_SQUARE: EACH(a[i] *= a[i]);
            case LINK_SQRT: EACH(a[i] = native_sqrt(a[i]));
            case LINK_PREFETCH: EACH(prefetch_vector(x, i, link->bytes_ahead));
            default: __builtin_unreachable();
            }
        }
}

static void drain(void) { _mm_sfence(); }

const chain_kernel CHAIN_KERNEL = {BLOCK_BYTES, run, drain};
