/* scan. The operands are the predicate, the state, the sequences and the constants. The body takes
 * the same, with one element of each sequence, and gives the next state and the outputs to stack.
 */
#ifndef LANEWISE_CONTROL_SCAN_H
#define LANEWISE_CONTROL_SCAN_H

#include "control/loop.h"

typedef struct {
    graph *body;
    int64_t state_count, sequence_count;
    lw_dim length;
    int64_t reverse;
} scan_attributes;

/* A list that runs parallel to the operands, in its four parts. */
typedef struct {
    array_list predicate, state, sequences, constants;
} scan_parts;

scan_parts scan_split(const scan_attributes *scan, array_list list);

/* A scan of the same length, whose body is traced from a routine. Its constants are what that
 * captures. */
array_list derived_scan(lw_scope *s, const scan_attributes *like, bool reverse, routine body,
                        scan_parts operands);

void scan_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out);
void scan_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out);

#endif
