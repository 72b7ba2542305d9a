/* The innermost block of a large product. Its sums fill half of the vector registers. */

enum { BLOCK_ROWS = VECTOR_REGISTERS / 4, BLOCK_COLUMNS = 2 * VECTOR_BYTES / (int)sizeof(scalar) };

#ifdef IS_REAL_FLOAT
/* Which NaN a multiply-add passes on depends on how the compiler ordered its operands. */
static inline scalar finished_sum(scalar sum) { return scalar_isnan(sum) ? (scalar)NAN : sum; }
#else
static inline scalar finished_sum(scalar sum) { return sum; }
#endif

/* Loops along a row are left as loops, so that they are the ones to be vectorised. */
static void multiply_block(const product_block *given) {
    const product_block block = *given;
    const scalar *a = block.a, *b = block.b;
    scalar sums[BLOCK_ROWS][BLOCK_COLUMNS];
#pragma GCC unroll 8 /* in one piece, the sums would be cleared in memory too */
    for (int i = 0; i < BLOCK_ROWS; i++) memset(sums[i], 0, sizeof sums[i]);
    for (int64_t k = 0; k < block.depth; k++, a += block.a_column, b += BLOCK_COLUMNS) {
#pragma GCC unroll 8
        for (int i = 0; i < BLOCK_ROWS; i++) {
#pragma GCC unroll 1
            for (int j = 0; j < BLOCK_COLUMNS; j++)
                sums[i][j] = scalar_multiply_add(a[i * block.a_row], b[j], sums[i][j]);
        }
    }
    for (int i = 0; i < BLOCK_ROWS; i++) {
        scalar *c = (scalar *)block.c + i * block.c_row;
        if (block.adds)
            loop_OP_ADD(c, (void *[]){c, sums[i]}, BLOCK_COLUMNS);
        else
            for (int j = 0; j < BLOCK_COLUMNS; j++) c[j] = finished_sum(sums[i][j]);
    }
}
