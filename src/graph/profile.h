/* Recording how long each call takes, while lw_profile_begin is in force. */
#ifndef LANEWISE_GRAPH_PROFILE_H
#define LANEWISE_GRAPH_PROFILE_H

#include "graph/primitive.h"

extern atomic_bool is_profiling;

/* Notes a call that began at `start`, by clock_now, and has just ended. */
void profile_note(const call *c, int64_t start);

#endif
