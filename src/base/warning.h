#ifndef LANEWISE_BASE_WARNING_H
#define LANEWISE_BASE_WARNING_H

#include "lanewise/runtime.h"

/* Gives a message to the user's handler. Never call it from a worker, or under a lock. */
__attribute__((cold, format(printf, 2, 3))) void issue_warning(lw_warning kind, const char *format,
                                                               ...);

#endif
