/* Sums of products. Each operand first loses its repeated labels and those that nothing else has.
 * Then two at a time become one, by a matrix product wherever a label is summed. */
#include <string.h>

#include "lanewise/extras.h"
#include "ops/diagonal.h"
#include "ops/einsum_subscripts.h"

enum { GUESSED_SIZE = 1024 }; /* of a symbolic axis, for choosing the order */

__extension__ typedef unsigned __int128 label_set;

static label_set only(int label) { return (label_set)1 << label; }

/* An operand, or the product of several. */
typedef struct {
    lw_array *array;
    subscript axes;
    label_set labels;
} factor;

typedef struct {
    lw_dim sizes[LABEL_COUNT];
    label_set kept; /* the result's labels */
    int count;
    factor *factors;
} contraction;

static label_set set_of(const subscript *axes) {
    label_set labels = 0;
    for (int i = 0; i < axes->rank; i++) labels |= only(axes->labels[i]);
    return labels;
}

static factor factor_of(lw_array *array, subscript axes) {
    return (factor){array, axes, set_of(&axes)};
}

/* The first axis with that label, or -1. */
static int axis_of(const subscript *axes, int label) {
    const uint8_t *found = memchr(axes->labels, label, (size_t)axes->rank);
    return found ? (int)(found - axes->labels) : -1;
}

/* Appends those labels of `from` that are among `chosen`. Returns the number of their elements. */
static lw_dim append(lw_scope *s, const contraction *c, subscript *to, const subscript *from,
                     label_set chosen) {
    lw_dim size = 1;
    for (int i = 0; i < from->rank; i++) {
        int label = from->labels[i];
        if (!(chosen & only(label)) || !rank_check(s, "einsum", to->rank + 1)) continue;
        to->labels[to->rank++] = (uint8_t)label;
        size = dim_multiply(s, size, c->sizes[label]);
    }
    return size;
}

/* The array with its axes in the order of `wanted`, and one of size 1 for each label it lacks. */
static lw_array *arranged(lw_scope *s, const factor *f, const subscript *wanted) {
    int order[LW_MAX_RANK], lacking[LW_MAX_RANK], found = 0, added = 0;
    for (int i = 0; i < wanted->rank; i++) {
        int axis = axis_of(&f->axes, wanted->labels[i]);
        if (axis >= 0)
            order[found++] = axis;
        else
            lacking[added++] = i;
    }
    return lw_expand_dims(s, lw_permute_dims(s, f->array, found, order), added, lacking);
}

/* One operand */

/* An axis of size 1 stretches to fit another operand's, but not to fit its own operand's. */
static void find_sizes(lw_scope *s, contraction *c) {
    int source[LABEL_COUNT] = {0};
    for (int label = 0; label < LABEL_COUNT; label++) c->sizes[label] = 1;
    for (int i = 0; i < c->count; i++) {
        const factor *f = &c->factors[i];
        for (int axis = 0; axis < f->axes.rank; axis++) {
            int label = f->axes.labels[axis];
            lw_dim size = f->array->shape[axis];
            if (!require(s, "einsum", size, DIM_EQUAL, f->array->shape[axis_of(&f->axes, label)]))
                scope_fail(s, LW_ERROR_VALUE,
                           "einsum: operand %d, of shape %s, repeats %s on axes of different "
                           "sizes; a diagonal needs equal ones",
                           i, array_shape_phrase(f->array).chars, label_phrase(label).chars);
            if (c->sizes[label] == 1) {
                c->sizes[label] = size;
                source[label] = i;
            } else if (size != 1 && !require(s, "einsum", size, DIM_EQUAL, c->sizes[label])) {
                scope_fail(s, LW_ERROR_VALUE,
                           "einsum: operands %d and %d, of shapes %s and %s, disagree on the size "
                           "of %s; the sizes must be equal or 1",
                           source[label], i,
                           array_shape_phrase(c->factors[source[label]].array).chars,
                           array_shape_phrase(f->array).chars, label_phrase(label).chars);
            }
        }
    }
}

static void take_diagonals(lw_scope *s, factor *f) {
    for (int axis = 0; axis < f->axes.rank && scope_ok(s); axis++) {
        int label = f->axes.labels[axis], first = axis_of(&f->axes, label);
        if (first == axis) continue;
        f->array = move_axis(s, diagonal_of(s, f->array, 0, first, axis), -1, first);
        f->axes.rank--;
        memmove(&f->axes.labels[axis], &f->axes.labels[axis + 1], (size_t)(f->axes.rank - axis));
        axis--;
    }
}

static void sum_over(lw_scope *s, const contraction *c, factor *f, label_set summed) {
    int axes[LW_MAX_RANK], count = 0;
    for (int axis = 0; axis < f->axes.rank; axis++)
        if (summed & only(f->axes.labels[axis])) axes[count++] = axis;
    if (count == 0) return;
    subscript rest = {0};
    append(s, c, &rest, &f->axes, ~summed);
    *f = factor_of(lw_astype(s, lw_sum(s, f->array, count, axes, false), f->array->dtype), rest);
}

/* The operand is constant along a stretched axis, so it has no use for the label. */
static void drop_stretched_axes(lw_scope *s, const contraction *c, factor *f) {
    for (int axis = f->axes.rank - 1; axis >= 0 && scope_ok(s); axis--) {
        if (f->array->shape[axis] != 1 || c->sizes[f->axes.labels[axis]] == 1) continue;
        subscript rest = {0};
        append(s, c, &rest, &f->axes, ~only(f->axes.labels[axis]));
        *f = factor_of(lw_squeeze(s, f->array, 1, &axis), rest);
    }
}

/* Two operands */

/* The labels that more than `times` factors have, for `times` of 1 or 2, and the result's. */
static label_set needed_beyond(const contraction *c, int times) {
    label_set more_than[3] = {0};
    for (int i = 0; i < c->count; i++) {
        more_than[2] |= more_than[1] & c->factors[i].labels;
        more_than[1] |= more_than[0] & c->factors[i].labels;
        more_than[0] |= c->factors[i].labels;
    }
    return more_than[times] | c->kept;
}

static factor multiplied(lw_scope *s, const contraction *c, const factor *a, const factor *b) {
    subscript axes = a->axes;
    append(s, c, &axes, &b->axes, ~a->labels);
    return factor_of(lw_multiply(s, arranged(s, a, &axes), arranged(s, b, &axes)), axes);
}

/* The factor as a batch of matrices, whose rows and columns each run over several labels. */
static lw_array *as_matrices(lw_scope *s, const contraction *c, const factor *f, subscript batch,
                             const subscript *order, label_set rows, label_set columns) {
    lw_dim shape[LW_MAX_RANK + 2];
    int rank = 0;
    for (; rank < batch.rank; rank++) shape[rank] = c->sizes[batch.labels[rank]];
    shape[rank++] = append(s, c, &batch, &order[0], rows);
    shape[rank++] = append(s, c, &batch, &order[1], columns);
    return lw_reshape(s, arranged(s, f, &batch), rank, shape);
}

static factor contracted(lw_scope *s, const contraction *c, const factor *a, const factor *b,
                         label_set summed) {
    /* A dot product would use one lane of each vector in a matrix product. */
    if (!summed || a->labels == b->labels) {
        factor product = multiplied(s, c, a, b);
        sum_over(s, c, &product, summed);
        return product;
    }
    subscript axes = {0};
    append(s, c, &axes, &a->axes, b->labels & ~summed);
    lw_array *left =
        as_matrices(s, c, a, axes, (subscript[]){a->axes, a->axes}, ~b->labels, summed);
    lw_array *right =
        as_matrices(s, c, b, axes, (subscript[]){a->axes, b->axes}, summed, ~a->labels);
    append(s, c, &axes, &a->axes, ~b->labels);
    append(s, c, &axes, &b->axes, ~a->labels);
    lw_dim shape[LW_MAX_RANK];
    for (int i = 0; i < axes.rank; i++) shape[i] = c->sizes[axes.labels[i]];
    return factor_of(lw_reshape(s, lw_matmul(s, left, right), axes.rank, shape), axes);
}

/* The order */

typedef struct {
    int first, second;
    label_set summed;
    bool is_outer; /* they share no label */
    double work, result_size;
} pairing;

static double element_count(const contraction *c, const subscript *axes, label_set chosen) {
    double count = 1;
    for (int i = 0; i < axes->rank; i++) {
        lw_dim size = c->sizes[axes->labels[i]];
        if (chosen & only(axes->labels[i]))
            count *= (double)(dim_is_symbolic(size) ? GUESSED_SIZE : size);
    }
    return count;
}

static pairing weigh(const contraction *c, int first, int second, label_set needed) {
    const factor *a = &c->factors[first], *b = &c->factors[second];
    label_set shared = a->labels & b->labels, summed = shared & ~needed;
    double result_size = element_count(c, &a->axes, ~summed) * element_count(c, &b->axes, ~shared);
    return (pairing){
        first,      second, summed, !shared, result_size * element_count(c, &a->axes, summed),
        result_size};
}

static bool is_better(const pairing *a, const pairing *b) {
    if (a->is_outer != b->is_outer) return b->is_outer;
    return a->work != b->work ? a->work < b->work : a->result_size < b->result_size;
}

/* Two factors with the same labels go at once, since that never makes later steps dearer. */
static pairing cheapest_pair(const contraction *c) {
    label_set needed = needed_beyond(c, 2);
    pairing best = weigh(c, 0, 1, needed);
    for (int second = 1; second < c->count; second++)
        for (int first = 0; first < second; first++) {
            pairing candidate = weigh(c, first, second, needed);
            if (c->factors[first].labels == c->factors[second].labels) return candidate;
            if (is_better(&candidate, &best)) best = candidate;
        }
    return best;
}

static void contract_all(lw_scope *s, contraction *c) {
    for (int i = 0; i < c->count; i++) {
        take_diagonals(s, &c->factors[i]);
        drop_stretched_axes(s, c, &c->factors[i]);
    }
    label_set needed = needed_beyond(c, 1);
    for (int i = 0; i < c->count; i++) sum_over(s, c, &c->factors[i], ~needed);
    while (c->count > 1 && scope_continues(s)) {
        pairing pair = cheapest_pair(c);
        factor *first = &c->factors[pair.first], *second = &c->factors[pair.second];
        *first = contracted(s, c, first, second, pair.summed);
        *second = c->factors[--c->count];
        scope_poll(s);
    }
}

lw_array *lw_einsum(lw_scope *s, const char *subscripts, int count, lw_array *const *operands) {
    if (!subscripts || count < 1)
        scope_fail(s, LW_ERROR_VALUE, "einsum: needs subscripts and at least one operand");
    if (!subscripts || !arrays_check(s, "einsum", count, operands)) return poison;
    subscript *inputs = scope_allocate(s, count, sizeof *inputs), output;
    contraction c = {.count = count, .factors = scope_allocate(s, count, sizeof(factor))};
    if (!c.factors || !subscripts_parse(s, subscripts, count, operands, inputs, &output))
        return poison;

    lw_dtype dtype = common_dtype(count, operands);
    for (int i = 0; i < count; i++)
        c.factors[i] =
            factor_of(promote(s, "einsum", operands[i], dtype_computed(dtype)), inputs[i]);
    if (!scope_ok(s)) return poison;
    c.kept = set_of(&output);
    find_sizes(s, &c);
    contract_all(s, &c);
    return lw_astype(s, arranged(s, &c.factors[0], &output), dtype);
}
