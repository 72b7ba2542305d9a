/* Compiled for each real dtype and each instruction set with wide vectors, to define CHAIN_KERNEL.
 */
#include "kernels/chain.h"

#include "kernels/lanes/lane.h"
#include "kernels/prefetch.h"

enum {
    VECTORS = 8, /* enough to hide the choice of a link, and the latency of the last */
    BLOCK_BYTES = VECTORS * sizeof(native),
    VECTORS_AHEAD = 1536 / sizeof(native)
};

typedef native __attribute__((aligned(sizeof(real)), may_alias)) stored;

/* Into the first-level cache, once for each line. */
PREFETCHES void prefetch_vector(const stored *x, int position) {
    if (position * sizeof *x % CACHE_LINE == 0) __builtin_prefetch(x, 0, 3);
}

#define EACH(statement)                                                                            \
    _Pragma("GCC unroll 16") for (int i = 0; i < VECTORS; i++) statement;                          \
    break

static void run(const chain_link *links, char *const *rows, int64_t offset, int64_t end) {
    native a[VECTORS] = {0}, c;
    for (; offset < end; offset += BLOCK_BYTES)
        for (const chain_link *link = links; link->kind != LINK_END; link++) {
            stored *x = (stored *)(rows[link->row] + (offset & link->offset_mask));
            const stored *number = (const stored *)rows[link->number_row];
            switch (link->kind) {
            case LINK_LOAD: EACH(a[i] = x[i]);
            case LINK_STORE: EACH(x[i] = a[i]);
            case LINK_ADD: EACH(a[i] += x[i]);
            case LINK_MULTIPLY: EACH(a[i] *= x[i]);
            case LINK_SUBTRACT: EACH(a[i] -= x[i]);
            case LINK_SUBTRACT_FROM: EACH(a[i] = x[i] - a[i]);
            case LINK_DIVIDE: EACH(a[i] /= x[i]);
            case LINK_DIVIDE_INTO: EACH(a[i] = x[i] / a[i]);
            case LINK_SHIFT: c = *number; EACH(a[i] += c);
            case LINK_SCALE: c = *number; EACH(a[i] *= c);
            case LINK_LOAD_SCALED: c = *number; EACH(a[i] = x[i] * c);
            case LINK_ADD_SCALED: c = *number; EACH(a[i] += x[i] * c);
            case LINK_SQUARE: EACH(a[i] *= a[i]);
            case LINK_SQRT: EACH(a[i] = native_sqrt(a[i]));
            case LINK_PREFETCH: EACH(prefetch_vector(&x[i + VECTORS_AHEAD], i));
            default: __builtin_unreachable();
            }
        }
}

const chain_kernel CHAIN_KERNEL = {BLOCK_BYTES, run};
