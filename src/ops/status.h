/* Numerical failure is data: an int32 status per matrix. */
#ifndef LANEWISE_OPS_STATUS_H
#define LANEWISE_OPS_STATUS_H

#include "ops/ops.h"

/* An effect that gives one warning if any status is not OK, with the count, the first index and its
 * cause. */
void report_status(lw_scope *s, const char *operation, lw_array *status);
/* Hands the status to the caller if the options ask for it, and else reports it. */
void deliver_status(lw_scope *s, const char *operation, const lw_linalg_options *options,
                    lw_array *status);
/* The same for work on these matrices that cannot fail. */
void deliver_success(lw_scope *s, const char *operation, const lw_linalg_options *options,
                     const lw_array *matrices);
/* The user's options, but with the status going to `status`, for a composite to deliver. */
lw_linalg_options divert_status(lw_scope *s, const char *operation,
                                const lw_linalg_options *options, lw_array **status);
/* Whether each status is OK. */
lw_array *status_is_ok(lw_scope *s, lw_array *status);

#endif
