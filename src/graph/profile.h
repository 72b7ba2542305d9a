/* Recording how long things take, while lw_profile_begin is in force. */
#ifndef LANEWISE_GRAPH_PROFILE_H
#define LANEWISE_GRAPH_PROFILE_H

#include "array/list.h"
#include "base/clock.h"

extern atomic_bool is_profiling;

/* The time, or 0 if nothing is being recorded. */
static inline int64_t profile_start(void) {
    return atomic_load_explicit(&is_profiling, memory_order_relaxed) ? clock_now() : 0;
}

/* Notes something that has just ended. The name must last for ever. */
void profile_note(const char *name, array_list operands, const char *detail, int64_t start);

#endif
