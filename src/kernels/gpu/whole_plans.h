/* What each whole-array kernel is told. The host and the device both compile this, and every field
 * has 64 bits so that they agree on the layout. Sizes and ranks come at run time, so a kernel is
 * compiled at most once for each dtype. Strides and offsets are in bytes.
 *
 * A kernel takes its buffers and then its plan. Results and scratch arrays are row-major, and start
 * at `result` in their buffer, or at 0 if the plan has no such field. */
#ifndef LANEWISE_KERNELS_GPU_WHOLE_PLANS_H
#define LANEWISE_KERNELS_GPU_WHOLE_PLANS_H

#include "kernels/gpu/walk.h"

/* A list for each item. */
typedef struct {
    walk items;
    int64_t item_count, length, stride;
} list_set;

/* How to read an element of any ordered dtype as a key. */
enum { KEY_OF_BOOL, KEY_OF_UNSIGNED, KEY_OF_SIGNED, KEY_OF_FLOAT };

typedef struct {
    int64_t size, kind;
    int64_t infinity; /* the bits of a float's */
    int64_t is_reversed;
} key_format;

typedef struct {
    int64_t count, result;
} iota_plan;

enum { REDUCE_FOLDS = 4 };
enum { REDUCE_ADD, REDUCE_MULTIPLY, REDUCE_MAXIMUM, REDUCE_MINIMUM };

typedef struct {
    list_set x;
    int64_t op, lengths[REDUCE_FOLDS + 1]; /* after each number of folds */
    int64_t items_are_inner;               /* in the order of the threads, and so of the result */
    int64_t result;
} reduce_plan;

typedef struct {
    list_set x;
    key_format format;
    int64_t candidate_count; /* for each item; 0 if every element is one */
    int64_t winner_count, result;
} find_plan;

enum { SORT_FIRST_RUN = 32 };

typedef struct {
    list_set x;
    key_format format;
    int64_t run; /* the length of the sorted runs to merge; 0 for the pass that makes the first */
    int64_t is_last, gives_values, result;
} sort_plan;

typedef struct {
    list_set sorted;
    walk values;
    key_format format;
    int64_t passes_equals, result;
} search_plan;

enum { SCAN_SUM, SCAN_PRODUCT, SCAN_RECURRENCE };

/* The operands are row-major too: [item][length][column]. */
typedef struct {
    int64_t item_count, length, columns, chunk_length, chunk_count;
    int64_t op, gives_totals;
    int64_t x, factors, result;
} scan_plan;

typedef struct {
    walk indices;
    int64_t count, size; /* of the picks, and of the indexed axis */
    int64_t is_first, beyond;
} locate_plan;

/* A pick names one of a table's `slice_count` slices. */
typedef struct {
    walk tables, slices, elements, picks;
    int64_t item_count, slice_count, slice_length, size, result;
} gather_plan;

typedef struct {
    walk picks, update_slices, update_elements;
    int64_t item_count, list_length, slice_count, slice_length, size, result;
} scatter_plan;

enum {
    PRODUCT_CHAIN = 256, /* terms that are summed in a row before they join the total */
    TILE_THREADS = 8,    /* along each side of a group */
    TILE_SHARE = 4,      /* rows, and columns, of one thread */
    TILE_SIDE = TILE_THREADS * TILE_SHARE,
    TILE_DEPTH = 16
};

/* A factor's lines are the rows of a, or the columns of b. */
typedef struct {
    walk items;
    int64_t line_count, line_stride, term_stride;
} product_factor;

/* Each sum is cut into pieces of `span` terms, and the result is [piece][item][row][column]. */
typedef struct {
    product_factor a, b;
    int64_t item_count, depth, span, piece_count, result;
} product_plan;

#endif
