/* Products of integers or bools with few entries, one at a time. They have no lane kernel, and
 * would fill only a corner of a block. */

static void multiply_directly(const product_run *given) {
    product_run run = *given;
    scalar *c = (scalar *)run.c;
    for (int64_t item = 0; item < run.count; item++, run.a += run.a_item, run.b += run.b_item)
        for (int64_t i = 0; i < run.m; i++)
            for (int64_t j = 0; j < run.n; j++) {
                const char *a = run.a + i * run.a_row, *b = run.b + j * run.b_column;
                scalar sum = 0;
                for (int64_t k = 0; k < run.depth; k++, a += run.a_column, b += run.b_row)
                    sum = scalar_multiply_add(*(const scalar *)a, *(const scalar *)b, sum);
                *c++ = sum;
            }
}
