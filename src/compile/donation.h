/* Arguments that the caller gives up. */
#ifndef LANEWISE_COMPILE_DONATION_H
#define LANEWISE_COMPILE_DONATION_H

#include "array/list.h"

typedef struct {
    const bool *marks; /* for each argument; NULL for none */
    int holders;       /* how many references to an argument are the caller's own */
    bool lends;        /* the others may be borrowed: see in_place.h */
} donation;

/* Traces the taking over of those arguments. Where that succeeds at run time, the graph alone holds
 * the memory from then on, and any use of the caller's array is an error. */
array_list take_donated(lw_scope *s, array_list arguments, donation given);

#endif
