/* Reading Einstein's notation. */
#ifndef LANEWISE_OPS_EINSUM_SUBSCRIPTS_H
#define LANEWISE_OPS_EINSUM_SUBSCRIPTS_H

#include "array/array.h"

/* Labels are numbered as an implicit result orders them: the axes that "..." can stand for, aligned
 * at the right, then A to Z and a to z. */
enum { FIRST_LETTER = LW_MAX_RANK, LABEL_COUNT = FIRST_LETTER + 52 };

/* A label for each axis of an array. */
typedef struct {
    int rank;
    uint8_t labels[LW_MAX_RANK];
} subscript;

/* Fills one of `inputs` for each operand, and `output`, whose labels are distinct and all appear in
 * the inputs. It looks at the operands' ranks, but not at their sizes. */
bool subscripts_parse(lw_scope *s, const char *text, int count, lw_array *const *operands,
                      subscript *inputs, subscript *output);

/* As a message names it. */
phrase label_phrase(int label);

#endif
