/* What the kernels of a lone step are told at run time. The host and the device both read this. */
#ifndef LANEWISE_KERNELS_GPU_LONE_ARGUMENTS_H
#define LANEWISE_KERNELS_GPU_LONE_ARGUMENTS_H

#include "kernels/gpu/walk.h"
#include "kernels/scalar_op.h"

/* The elementary functions have a kernel apart, which a first addition need not wait for. */
#define IS_SLOW_TO_COMPILE(op)                                                                     \
    (((op) >= OP_EXP && (op) <= OP_ATANH) || (op) == OP_POW ||                                     \
     ((op) >= OP_ATAN2 && (op) <= OP_LOGADDEXP))

typedef struct {
    walk items;
    int64_t value[2]; /* its bytes, if it is passed by value */
    int dtype, is_by_value;
} map_operand;

/* An array of real numbers or of int32 that one argument of a lane kernel is copied from or to. */
typedef struct {
    int64_t start; /* or its bytes, if it is passed by value */
    int64_t batch_strides[WALK_AXES], core_strides[2];
    int rows, inner_size;
    int is_integer, is_by_value;
} lane_port;

typedef struct {
    int64_t batch_sizes[WALK_AXES - 1];
    int64_t item_size; /* of all arguments and scratch, in real numbers */
    int input_count, port_count;
} lane_launch;

#endif
