/* A few folds of a reduction. As on the CPU, a fold combines element i with element i + ceil(n /
 * 2), so the bits are the CPU's. A thread works out one element of what the folds leave, which
 * makes neighbouring threads read neighbouring elements. */
#include "kernels/gpu/whole_arithmetic.h"

/* The operand's dtype is SOURCE. */
#define TERM_AT(list, offset) CONVERT(ELEMENT, SOURCE)(AT(TYPE(SOURCE), list, offset))

static inline scalar combine(int64_t op, scalar x, scalar y) {
#if IS_ORDERED
    if (op == REDUCE_MAXIMUM) return APPLY(ELEMENT, OP_MAXIMUM)(x, y);
    if (op == REDUCE_MINIMUM) return APPLY(ELEMENT, OP_MINIMUM)(x, y);
#endif
    return op == REDUCE_ADD ? add(x, y) : multiply(x, y);
}

KERNEL_ENTRY(GLOBAL char *x, GLOBAL char *result, reduce_plan p) {
    enum { LEAVES = 1 << REDUCE_FOLDS };
    int64_t thread = global_id(), left = p.lengths[REDUCE_FOLDS];
    if (thread >= p.x.item_count * left) return;
    int64_t item = p.items_are_inner ? thread % p.x.item_count : thread / left;
    GLOBAL char *list = x + walk_offset(p.x.items, item);

    /* Undoing each fold doubles the positions. A partner that does not exist has -1. */
    int64_t positions[LEAVES];
    positions[0] = p.items_are_inner ? thread / p.x.item_count : thread % left;
    UNROLLED
    for (int undone = 0; undone < REDUCE_FOLDS; undone++) {
        int fold = REDUCE_FOLDS - undone, count = 1 << undone;
        UNROLLED
        for (int i = 0; i < LEAVES / 2; i++) {
            if (i >= count) continue;
            int64_t partner = positions[i] + p.lengths[fold];
            positions[i + count] =
                positions[i] >= 0 && partner < p.lengths[fold - 1] ? partner : -1;
        }
    }

    scalar terms[LEAVES];
    UNROLLED
    for (int i = 0; i < LEAVES; i++)
        terms[i] = positions[i] >= 0 ? TERM_AT(list, positions[i] * p.x.stride) : zero();
    UNROLLED
    for (int fold = 1; fold <= REDUCE_FOLDS; fold++) {
        int count = LEAVES >> fold;
        UNROLLED
        for (int i = 0; i < LEAVES / 2; i++)
            if (i < count && positions[i + count] >= 0)
                terms[i] = combine(p.op, terms[i], terms[i + count]);
    }
    ARRAY(scalar, result, p.result)[thread] = terms[0];
}
