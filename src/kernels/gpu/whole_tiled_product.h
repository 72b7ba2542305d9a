/* Larger matrix products. A group makes one square tile of the result, from panels of both factors
 * that it brings into local memory, and each thread keeps a few entries in registers. The order of
 * each sum is that of whole_product.h. */
#include "kernels/gpu/whole_arithmetic.h"

/* A panel is [term][line]. The odd pitch spreads a line over the banks of local memory. */
enum { PANEL_PITCH = TILE_SIDE + 1, GROUP_SIZE = TILE_THREADS * TILE_THREADS };

#define EACH_OF_SHARE(i) UNROLLED for (int i = 0; i < TILE_SHARE; i++)

static inline int64_t magnitude(int64_t x) { return x < 0 ? -x : x; }

/* Neighbouring threads go along whichever axis is nearer in memory. Past an edge there are zeros.
 */
static inline void load_panel(LOCAL scalar *panel, GLOBAL char *matrix, product_factor x,
                              int64_t first_line, int64_t first_term, int64_t end) {
    bool along_terms = magnitude(x.term_stride) < magnitude(x.line_stride);
    for (int i = thread_id(); i < TILE_SIDE * TILE_DEPTH; i += GROUP_SIZE) {
        int line = along_terms ? i / TILE_DEPTH : i % TILE_SIDE;
        int term = along_terms ? i % TILE_DEPTH : i / TILE_SIDE;
        int64_t offset = (first_line + line) * x.line_stride + (first_term + term) * x.term_stride;
        bool is_inside = first_line + line < x.line_count && first_term + term < end;
        panel[term * PANEL_PITCH + line] = is_inside ? AT(scalar, matrix, offset) : zero();
    }
}

KERNEL_ENTRY(GLOBAL char *a, GLOBAL char *b, GLOBAL char *result, product_plan p) {
    SHARED scalar rows[TILE_DEPTH * PANEL_PITCH];
    SHARED scalar columns[TILE_DEPTH * PANEL_PITCH];
    int64_t m = p.a.line_count, n = p.b.line_count, tile = group_id();
    int64_t down = (m + TILE_SIDE - 1) / TILE_SIDE, across = (n + TILE_SIDE - 1) / TILE_SIDE;
    int64_t left = tile % across * TILE_SIDE, top = tile / across % down * TILE_SIDE;
    int64_t matrix = tile / across / down, item = matrix % p.item_count;
    int64_t first = matrix / p.item_count * p.span, end = least(first + p.span, p.depth);
    int row = thread_id() / TILE_THREADS, column = thread_id() % TILE_THREADS;
    a += walk_offset(p.a.items, item);
    b += walk_offset(p.b.items, item);
    GLOBAL scalar *c = ARRAY(scalar, result, p.result) + matrix * m * n;

    /* The totals wait in the result, which leaves the registers to the sums. */
    for (int64_t start = first; start < end; start += PRODUCT_CHAIN) {
        scalar sums[TILE_SHARE][TILE_SHARE];
        EACH_OF_SHARE(i) EACH_OF_SHARE(j) sums[i][j] = zero();
        for (int64_t k = start; k < least(start + PRODUCT_CHAIN, end); k += TILE_DEPTH) {
            load_panel(rows, a, p.a, top, k, end);
            load_panel(columns, b, p.b, left, k, end);
            group_barrier();
            for (int term = 0, count = (int)least(TILE_DEPTH, end - k); term < count; term++)
                EACH_OF_SHARE(i) EACH_OF_SHARE(j) {
                    sums[i][j] = multiply_add(
                        rows[term * PANEL_PITCH + row + i * TILE_THREADS],
                        columns[term * PANEL_PITCH + column + j * TILE_THREADS], sums[i][j]);
                }
            group_barrier();
        }
        EACH_OF_SHARE(i) EACH_OF_SHARE(j) {
            int64_t y = top + row + i * TILE_THREADS, x = left + column + j * TILE_THREADS;
            if (y < m && x < n)
                c[y * n + x] = start == first ? sums[i][j] : add(c[y * n + x], sums[i][j]);
        }
    }
}
