#ifndef LANEWISE_OPS_WARN_H
#define LANEWISE_OPS_WARN_H

#include "lanewise/array.h"

/* Gives one warning if a bool, which may be traced, is true anywhere. On a GPU it comes at the next
 * wait. */
void warn_where(lw_scope *s, lw_array *condition, const char *message);

#endif
