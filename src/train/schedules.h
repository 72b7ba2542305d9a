/* Using any function as a schedule. */
#ifndef LANEWISE_TRAIN_SCHEDULES_H
#define LANEWISE_TRAIN_SCHEDULES_H

#include "graph/function.h"

/* Whether the scope is good and `f` may be a function from one array to one. */
bool schedule_check(lw_scope *s, const char *operation, const lw_function *f);
lw_array *schedule_at(lw_scope *s, const char *operation, const lw_function *f, lw_array *step);

#endif
