/* A region is the one thing that a device runs: a list of steps, done for every item of a batch.
 *
 * Steps read and write slots, which describe the core of one item. The batch is not part of the
 * region: it is whatever leading axes the arrays have beyond their slots' ranks. Inputs broadcast
 * to the batch of the outputs. */
#ifndef LANEWISE_REGION_REGION_H
#define LANEWISE_REGION_REGION_H

#include "array/array.h"
#include "base/arena.h"
#include "base/checked.h"
#include "kernels/lane_problem.h"
#include "kernels/scalar_op.h"

/* A slot is a whole, or a part: some adjacent rows of the whole that has its number. */
typedef struct slot {
    lw_dtype dtype;
    int rank;
    const int64_t *shape;
    int64_t rows; /* the number of elements */
    int number;   /* from 0, in order of creation */
    int64_t first_row;
    /* The rest are for a whole. */
    int64_t offset; /* in bytes, within the memory of an item */
    bool is_shared; /* it is expected to be the same for all items, and has its memory to itself */
    int64_t first_written,
        last_read; /* in half steps: a step reads, and then a map may write there */
    struct slot *next;
} slot;

static inline int64_t slot_bytes(const slot *value) {
    return saturating_multiply(value->rows, dtype_size(value->dtype));
}

typedef enum {
    STEP_MAP,     /* `op`, on each element */
    STEP_CONVERT, /* to the output's dtype, which may be the input's */
    STEP_LANES,   /* a lane kernel, on real slots */
    STEP_COPY,    /* `runs` of rows. Several such steps may fill one slot */
    STEP_FOLD, /* by `op`, in halves, until the output is left; a second output is room for that */
    /* Whole-array steps, each of which is alone in its region. */
    STEP_PRODUCT, /* of two matrices */
    STEP_REDUCE,  /* all of the core to a scalar, by `op`, in the output's dtype */
    STEP_CONCAT,  /* along the first axis of the core */
    STEP_IOTA,    /* 0, 1, 2, ... */
    /* The next three take a table, then updates if they scatter, then int64 indices for each of the
     * table's first axes. A negative index counts from the end. */
    STEP_GATHER,      /* one slice, or zeros if an index is out of range */
    STEP_SCATTER_SET, /* a copy with slices replaced in order, but for those out of range */
    STEP_SCATTER_ADD, /* the same, adding */
    STEP_SUM_BAGS,    /* of rows, from a matrix, indices, where each bag ends, and any weights */
    STEP_SCAN,        /* running `op` down the first axis of the core, in the output's dtype */
    STEP_RECURRENCE,  /* y[i] = a[i] y[i - 1] + b[i] down that axis, from y[0] = b[0] */
    STEP_SORT,        /* stable and with NaN last; ascending for OP_MINIMUM, else descending */
    STEP_ARGSORT,     /* the positions in that order */
    STEP_FIND,        /* the first position of what OP_MAXIMUM or OP_MINIMUM would reduce to */
    STEP_SEARCH       /* how many of a sorted list are OP_LESS or OP_LESS_EQUAL than a scalar */
} step_kind;

static inline bool is_whole_array(step_kind kind) { return kind >= STEP_PRODUCT; }

/* Row `to + i * to_step` of the output is row `from + i * from_step` of the input. */
typedef struct {
    int64_t count, from, from_step, to, to_step;
} row_run;

typedef struct region_step {
    step_kind kind;
    scalar_op op;
    lane_kernel_id kernel;
    lw_dtype element; /* of the kernel's matrices, which may be complex */
    const lane_problem *problem;
    const row_run *runs;
    int64_t run_count;
    bool is_shared; /* as its output is */
    int input_count, output_count;
    slot **slots; /* the inputs, then the outputs */
    struct region_step *next;
} region_step;

/* Its first output. */
static inline const slot *step_result(const region_step *step) {
    return step->slots[step->input_count];
}

typedef struct {
    int input_count, output_count, slot_count;
    slot **inputs, **outputs;
    slot *slots;        /* the wholes, newest first */
    int64_t item_bytes; /* the memory that they take together */
    region_step *steps, *last_step;
    arena memory;
} region;

/* The caller fills `inputs` and `outputs` with slots. Destroy the region even if this fails. */
void region_init(lw_scope *s, region *r, int input_count, int output_count);
/* The whole region that converts each element. */
void region_of_conversion(lw_scope *s, region *r, lw_dtype from, lw_dtype to);
void region_destroy(region *r);

/* `shape` must outlive the region. After an error this returns a slot that is safe to pass on. */
slot *region_slot(lw_scope *s, region *r, lw_dtype dtype, int rank, const int64_t *shape);
slot *region_slot_like(lw_scope *s, region *r, lw_dtype dtype, const slot *model);

/* Rows of `model` from `first_row` on, in another shape. */
slot *region_part(lw_scope *s, region *r, const slot *model, int64_t first_row, int rank,
                  const int64_t *shape);

/* Appends a step whose kind, parameters and counts are in `model`. */
void region_add(lw_scope *s, region *r, region_step model, slot *const *inputs,
                slot *const *outputs);

/* Makes one whole-array step all of the region. Kinds that take no `op` ignore it. */
void region_whole(lw_scope *s, region *r, step_kind kind, scalar_op op);

void region_convert(lw_scope *s, region *r, slot *input, slot *output);
/* Computes half precision in float32. */
void region_map(lw_scope *s, region *r, scalar_op op, int count, slot *const *inputs, slot *output);
/* The kernel works in the dtype of the first input. Lane kernels read and write only real numbers:
 * this converts complex and integer slots to those and back. */
void region_lanes(lw_scope *s, region *r, lane_kernel_id kernel, lane_problem problem,
                  int input_count, slot *const *inputs, int output_count, slot *const *outputs);

/* Slots lie one after another until this is called on the finished region. It finds those that are
 * shared, given the inputs that are, and lets the others take the memory of slots that are done. */
void region_place(lw_scope *s, region *r);

/* After that: whether an output could lie in the memory of an input, which is then done with. */
bool region_may_overwrite(const slot *input, const slot *output);

/* And when a map reads its operands, to compare with a slot's `last_read`. */
static inline int64_t map_reading_time(const region_step *map) {
    return step_result(map)->first_written - 1;
}

/* Offsets are aligned for the dtype, and long slots for vectors too. */
static inline int64_t slot_offset_after(int64_t end, const slot *value) {
    return round_up(end, slot_bytes(value) >= 256 ? 64 : dtype_size(value->dtype));
}

#endif
