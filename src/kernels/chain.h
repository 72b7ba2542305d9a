/* A chain is plain arithmetic on one accumulator, which is a block of elements in registers.
 *
 * A loop for each operation stores every intermediate result and loads it again, and takes its turn
 * at memory or at the divider while the rest of the processor waits. A chain takes a block through
 * all the operations before it begins the next. Each is rounded as before, so the bits are the
 * same, except for which of two NaNs a sum or a product passes on.
 */
#ifndef LANEWISE_KERNELS_CHAIN_H
#define LANEWISE_KERNELS_CHAIN_H

#include <stdint.h>

/* With a the accumulator, x the link's block of memory, and c the number in its other row. */
enum {
    LINK_LOAD,
    LINK_ADD,
    LINK_MULTIPLY,
    LINK_SUBTRACT,                      /* a - x */
    LINK_SUBTRACT_FROM,                 /* x - a */
    LINK_DIVIDE,                        /* a / x */
    LINK_DIVIDE_INTO,                   /* x / a */
    WITH_NUMBER,                        /* added to one of those, it puts c in the place of x */
    LINK_LOAD_SCALED = 2 * WITH_NUMBER, /* x c */
    LINK_ADD_SCALED,                    /* a + x c, rounded twice */
    LINK_STORE,
    LINK_BYPASS, /* a store that goes past the caches, and so need not fetch what it replaces */
    LINK_SQUARE,
    LINK_SQRT,
    LINK_PREFETCH, /* a block some way past x */
    LINK_END
};
typedef int link_kind;

typedef struct {
    link_kind kind;
    int row;
    union {
        int number_row, bytes_ahead;
    };
    int offset_mask; /* 0 where the row's first block serves for all, and else all ones */
} chain_link;

typedef struct {
    int block_bytes;
    /* On these bytes of each row, which are a whole number of blocks. */
    void (*run)(const chain_link *links, char *const *rows, int64_t begin, int64_t end);
    /* Other threads may not see what LINK_BYPASS has stored until this has been called. */
    void (*drain)(void);
} chain_kernel;

#endif
