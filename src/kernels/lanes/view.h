/* How kernels see memory: flat arguments, and strided vectors and matrices in scratch. Views are
 * passed by value, and inlining folds most of their strides into constants. */
#ifndef LANEWISE_KERNELS_LANES_VIEW_H
#define LANEWISE_KERNELS_LANES_VIEW_H

#include "kernels/lane_problem.h"
#include "kernels/lanes/lane.h"

/* An input or an output, whose entry e starts at data[e * pitch]. */
typedef struct {
    ARGUMENT_SPACE real *data;
    ptrdiff_t pitch;
} argument;

static inline lane read_real(argument a, int e) { return lane_load(a.data + e * a.pitch); }
static inline void write_real(argument a, int e, lane x) { lane_store(a.data + e * a.pitch, x); }

/* The arguments of a kernel, which it takes in order. One that the problem lacks must not be used.
 */
typedef struct {
    ARGUMENT_SPACE real *data[LANE_MAX_ARGUMENTS];
    ptrdiff_t pitch;
    int taken;
} argument_list;

static inline argument next_argument(argument_list *io) {
    argument result = {io->data[io->taken++], io->pitch};
    return result;
}

/* Strides count lanes. A complex entry is two adjacent lanes, the real part first. */
typedef struct {
    SCRATCH_SPACE real *data;
    int length;
    ptrdiff_t stride;
} vector;

typedef struct {
    SCRATCH_SPACE real *data;
    int rows, columns;
    ptrdiff_t row_stride, column_stride;
} matrix;

static inline SCRATCH_SPACE real *lanes_past(SCRATCH_SPACE real *data, ptrdiff_t count) {
    return data + count * SCRATCH_PITCH;
}

static inline lane get_real(vector x, int i) { return lane_load(lanes_past(x.data, i * x.stride)); }

static inline void set_real(vector x, int i, lane value) {
    lane_store(lanes_past(x.data, i * x.stride), value);
}

/* Entries 0 to length - 1, and entries from `start` on. */
static inline vector head(vector x, int length) {
    x.length = length;
    return x;
}

static inline vector tail(vector x, int start) {
    vector rest = {lanes_past(x.data, start * x.stride), x.length - start, x.stride};
    return rest;
}

static inline vector reversed(vector x) {
    vector result = {tail(x, x.length - 1).data, x.length, -x.stride};
    return result;
}

static inline matrix block(matrix a, int top, int left, int rows, int columns) {
    matrix part = {lanes_past(a.data, top * a.row_stride + left * a.column_stride), rows, columns,
                   a.row_stride, a.column_stride};
    return part;
}

/* Everything from entry (top, left) down and to the right. */
static inline matrix corner(matrix a, int top, int left) {
    return block(a, top, left, a.rows - top, a.columns - left);
}

static inline matrix transposed(matrix a) {
    matrix result = {a.data, a.columns, a.rows, a.column_stride, a.row_stride};
    return result;
}

static inline vector column(matrix a, int j) {
    vector result = {lanes_past(a.data, j * a.column_stride), a.rows, a.row_stride};
    return result;
}

static inline vector row(matrix a, int i) { return column(transposed(a), i); }

static inline matrix as_row(vector x) {
    matrix result = {x.data, 1, x.length, 0, x.stride};
    return result;
}

/* A stand-in for a matrix that is not wanted: whatever is done to its columns costs nothing. */
static inline matrix no_rows(matrix a) { return block(a, 0, 0, 0, a.columns); }

static inline lane real_entry(matrix a, int i, int j) { return get_real(column(a, j), i); }

static inline void set_real_entry(matrix a, int i, int j, lane value) {
    set_real(column(a, j), i, value);
}

/* The scratch that a kernel has not yet taken, and its caller's signal to stop. */
typedef struct {
    SCRATCH_SPACE real *unused;
    stop_signal stop;
} workspace;

/* should_stop, for a pass over a matrix, whose rows or columns may be too short to ask before each.
 * A pass that begins after the signal does nothing. */
static inline bool should_stop_at(int step, stop_signal *stop) {
    return step % 64 == 0 && should_stop(stop);
}

/* Columns are an odd number of entries apart, so that a row is spread over all sets of a cache. */
static inline size_t matrix_size(int rows, int columns) { return (size_t)(rows | 1) * columns; }

/* These take `parts` lanes for each entry. Matrices are stored column by column. */
static inline vector take_vector(workspace *work, int length, int parts) {
    vector result = {work->unused, length, parts};
    work->unused = lanes_past(work->unused, (ptrdiff_t)length * parts);
    return result;
}

static inline matrix take_matrix(workspace *work, int rows, int columns, int parts) {
    matrix result = {work->unused, rows, columns, parts, (ptrdiff_t)matrix_size(rows, parts)};
    work->unused = lanes_past(work->unused, columns * result.column_stride);
    return result;
}

/* A contiguous matrix as a real one, in which each part of an entry has a row of its own. */
static inline matrix parts_of(matrix a) {
    matrix result = {a.data, a.rows * (int)a.row_stride, a.columns, 1, a.column_stride};
    return result;
}

#endif
