/* How many threads a call may use. */
#ifndef LANEWISE_BASE_THREAD_COUNT_H
#define LANEWISE_BASE_THREAD_COUNT_H

#include "lanewise/runtime.h"

enum { MAX_THREADS = 1024 };

/* The processors' worth of time, rounded up, that the control groups named in `membership_file`
 * and mounted at `root` allow; MAX_THREADS where there is no quota. */
int cgroup_quota(const char *root, const char *membership_file);

#endif
