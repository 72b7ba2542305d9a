/* Matrices as LAPACK likes them, and calls of its routines.
 *
 * At width 1, a `matrix` in scratch is column-major with the parts of an entry side by side, which
 * is LAPACK's layout. So each text here is the stages of a lane text around a call, and has that
 * text's arguments. It returns false to hand a matrix back to the lane text. */
#ifndef LANEWISE_KERNELS_LAPACK_PANEL_H
#define LANEWISE_KERNELS_LAPACK_PANEL_H

#include <string.h>

#include "base/lapack/threads.h"
#include "kernels/linalg/transfer.h"

#ifdef REAL_IS_FLOAT
#    define ELEMENT_DTYPE (ELEMENT_PARTS == 1 ? LW_FLOAT32 : LW_COMPLEX64)
#else
#    define ELEMENT_DTYPE (ELEMENT_PARTS == 1 ? LW_FLOAT64 : LW_COMPLEX128)
#endif

#define LAPACK(routine, ...) LAPACK_CALL(ELEMENT_DTYPE, routine, __VA_ARGS__)
/* A matrix as the two arguments that stand for it. */
#define PANEL(a)                                                                                   \
    (a).data, &(int) { (int)((a).column_stride / ELEMENT_PARTS) }

enum {
    LINE = 64 / sizeof(real), /* the real numbers in a cache line */
    WIDEST_BLOCK = 64         /* of columns, in any provider's blocked routines */
};

/* Columns start on cache lines, an odd number of them apart, so that a row is spread over all sets
 * of a cache. Each size is in real numbers, and allows for alignment. */
static inline size_t column_spacing(int rows) {
    return (((size_t)rows * ELEMENT_PARTS + LINE - 1) / LINE | 1) * LINE;
}

static inline size_t panel_size(int rows, int columns) {
    return column_spacing(rows) * (size_t)columns + LINE;
}

static inline size_t room_size(size_t elements) { return elements * ELEMENT_PARTS + LINE; }

static inline void *take_room(workspace *work, size_t elements) {
    real *start = work->unused + (-(uintptr_t)work->unused / sizeof(real) & (LINE - 1));
    work->unused = start + elements * ELEMENT_PARTS;
    return start;
}

static inline matrix take_panel(workspace *work, int rows, int columns) {
    size_t spacing = column_spacing(rows);
    real *data = take_room(work, spacing / ELEMENT_PARTS * (size_t)columns);
    return (matrix){data, rows, columns, ELEMENT_PARTS, (ptrdiff_t)spacing};
}

/* A factorisation of 64 rows costs only a few times what a plain transposition does. So these move
 * several rows at once, and each line that they touch is used whole. */
enum { STRIP = 8 / ELEMENT_PARTS };

/* This drops the sign of a zero, which LAPACK would follow in choosing a reflector. */
static inline void load_strip(matrix to, element_argument from, int top, int height) {
    for (int j = 0; j < to.columns; j++)
        for (int i = top; i < top + height; i++)
            set_entry(to, i, j,
                      element_add(read_element(from, i * to.columns + j), element_zero()));
}

static inline void load_panel(matrix to, element_argument from) {
    int top = 0;
    for (; top + STRIP <= to.rows; top += STRIP) load_strip(to, from, top, STRIP);
    load_strip(to, from, top, to.rows - top);
}

static inline void store_strip(element_argument to, matrix from, lane seal, int top, int height) {
    element both_parts = element_of_complex(complex_of(seal, seal));
    for (int j = 0; j < from.columns; j++)
        for (int i = top; i < top + height; i++)
            write_element(to, i * from.columns + j, element_add(entry(from, i, j), both_parts));
}

static inline void store_panel(element_argument to, matrix from, lane seal) {
    int top = 0;
    for (; top + STRIP <= from.rows; top += STRIP) store_strip(to, from, seal, top, STRIP);
    store_strip(to, from, seal, top, from.rows - top);
}

/* Tests of whole columns gather their answers in the sign bit of an integer, which vectorises. */
static inline real_bits bits_of(real x) {
    real_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline bool has_sign_bit(real_bits bits) { return bits >> (8 * sizeof bits - 1); }

/* The sign bit is set if |x| > bound, or if x is NaN. */
static inline real_bits sign_if_beyond(real x, real bound) {
    return bits_of(bound) - bits_of(lane_abs(x));
}

/* For a vector whose entries are adjacent. */
static inline bool is_finite_run(vector x) {
    real_bits beyond = 0;
    for (int i = 0; i < x.length * ELEMENT_PARTS; i++)
        beyond |= sign_if_beyond(x.data[i], REAL_MAX);
    return !has_sign_bit(beyond);
}

static inline bool is_finite_panel(matrix a) {
    for (int j = 0; j < a.columns; j++)
        if (!is_finite_run(column(a, j))) return false;
    return true;
}

#endif
