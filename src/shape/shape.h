/* Lists of dimensions, and axes into them. */
#ifndef LANEWISE_SHAPE_SHAPE_H
#define LANEWISE_SHAPE_SHAPE_H

#include "shape/dim.h"

/* Bit i stands for axis i. */
typedef uint64_t axis_set;

static inline bool axis_set_has(axis_set set, int axis) { return set >> axis & 1; }

static inline bool shape_is_symbolic(int rank, const lw_dim *shape) {
    for (int i = 0; i < rank; i++)
        if (dim_is_symbolic(shape[i])) return true;
    return false;
}

static inline bool shape_equal(int a_rank, const lw_dim *a, int b_rank, const lw_dim *b) {
    if (a_rank != b_rank) return false;
    for (int i = 0; i < a_rank; i++)
        if (a[i] != b[i]) return false;
    return true;
}

static inline void shape_copy(lw_dim *destination, int rank, const lw_dim *shape) {
    for (int i = 0; i < rank; i++) destination[i] = shape[i];
}

/* The number of elements. */
lw_dim shape_size(lw_scope *s, int rank, const lw_dim *shape);

/* These check what a user passed, and name `operation` in their errors. */
bool rank_check(lw_scope *s, const char *operation, int64_t rank);
bool shape_check(lw_scope *s, const char *operation, int rank, const lw_dim *shape);
/* The axis counted from the front; 0 on error. */
int axis_resolve(lw_scope *s, const char *operation, int axis, int rank);
/* `count` may be LW_ALL_AXES. No axis may repeat. */
axis_set axes_resolve(lw_scope *s, const char *operation, int count, const int *axes, int rank);

/* As Python prints a tuple: "(b, 3)", "(4,)", "()". */
phrase shape_phrase(int rank, const lw_dim *shape);

#endif
