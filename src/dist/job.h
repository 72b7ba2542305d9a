/* The job that this process has joined, if any. */
#ifndef LANEWISE_DIST_JOB_H
#define LANEWISE_DIST_JOB_H

#include "array/array.h"
#include "lanewise/dist.h"

/* A process's place in its job. Graphs record it, since they hold what was computed from it. */
typedef struct {
    int64_t rank, size;
} job_place;

/* Rank 0 of 1 with no job, and after an error. It is an error to be one of several processes that a
 * launcher started, and not to have joined them. */
job_place place_in_job(lw_scope *s, const char *operation);

/* NULL with no job. */
const lw_transport *job_transport(void);

/* How many processes the environment says were started together; 0 if it does not. */
int launched_size(void);

/* Of `total` things, the first that falls to a rank, when the shares differ by at most one. */
lw_dim share_start(lw_scope *s, lw_dim total, int64_t rank, int64_t size);

#endif
