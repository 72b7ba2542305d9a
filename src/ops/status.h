/* Numerical failure is data: an int32 status per matrix. */
#ifndef LANEWISE_OPS_STATUS_H
#define LANEWISE_OPS_STATUS_H

#include "ops/ops.h"

/* An effect that gives one warning if any status is not OK, with the count, the first index and its
 * cause. */
void report_status(lw_scope *s, const char *operation, lw_array *status);

#endif
