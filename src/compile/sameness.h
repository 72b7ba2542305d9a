/* When two nodes must give the same results, and when two constants are the same. */
#ifndef LANEWISE_COMPILE_SAMENESS_H
#define LANEWISE_COMPILE_SAMENESS_H

#include "graph/graph.h"

uint64_t node_hash(const node *n);
bool nodes_match(const void *first, const void *second);

/* Small constants are compared by their elements, and large ones by where those lie. */
uint64_t constant_hash(const lw_array *x);
bool constants_match(const lw_array *a, const lw_array *b);

#endif
