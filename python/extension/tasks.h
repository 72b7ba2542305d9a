/* What the bindings of queues and of tasks share. */
#ifndef LANEWISE_PYTHON_TASKS_H
#define LANEWISE_PYTHON_TASKS_H

#include "binding.h"

/* None is for ever. */
double to_timeout(lw_scope *s, PyObject *x);
/* Raises what the outcome stands for, unless it is done or the scope has the error. */
void require_done(lw_outcome outcome, const char *operation, const char *awaited);

#endif
