/* The matrix product. Every entry is the same chain of multiply-adds, from zero and in order of k,
 * so that its bits do not depend on the shape around it. */
#ifndef LANEWISE_KERNELS_LINALG_MATMUL_H
#define LANEWISE_KERNELS_LINALG_MATMUL_H

#include "kernels/lane_problem.h"
#include "kernels/lanes/element.h"

/* The sums of a tile stay in registers. */
enum { TILE_ROWS = 2, TILE_COLUMNS = 2 };

typedef struct {
    element_argument a, b, c;
    int depth, n;
} product_operands;

static inline void multiply_tile(product_operands p, int top, int left, int rows, int columns) {
    element sums[TILE_ROWS][TILE_COLUMNS];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) sums[i][j] = element_zero();

    for (int k = 0; k < p.depth; k++)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++)
                sums[i][j] = element_fma(read_element(p.a, (top + i) * p.depth + k),
                                         read_element(p.b, k * p.n + left + j), sums[i][j]);

    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            write_element(p.c, (top + i) * p.n + left + j, element_unify_nan(sums[i][j]));
}

static inline void multiply_rows(product_operands p, int top, int rows) {
    int left = 0;
    for (; left + TILE_COLUMNS <= p.n; left += TILE_COLUMNS)
        multiply_tile(p, top, left, rows, TILE_COLUMNS);
    for (; left < p.n; left++) multiply_tile(p, top, left, rows, 1);
}

static inline size_t matmul_scratch_size(lane_problem problem) {
    (void)problem;
    return 0;
}

/* a[m][depth], b[depth][n] -> c[m][n] */
static inline void matmul(lane_problem problem, argument_list *io, workspace *work) {
    product_operands p;
    p.a = next_element_argument(io);
    p.b = next_element_argument(io);
    p.c = next_element_argument(io);
    p.depth = problem.depth;
    p.n = problem.n;
    int top = 0;
    for (; top + TILE_ROWS <= problem.m; top += TILE_ROWS) {
        if (should_stop(&work->stop)) return;
        multiply_rows(p, top, TILE_ROWS);
    }
    for (; top < problem.m; top++) multiply_rows(p, top, 1);
}

#endif
