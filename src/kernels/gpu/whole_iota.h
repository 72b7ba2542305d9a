/* 0, 1, 2, ... */
#include "kernels/gpu/whole_common.h"

KERNEL_ENTRY(GLOBAL char *result, iota_plan p) {
    int64_t thread = global_id();
    if (thread < p.count) ARRAY(int64_t, result, p.result)[thread] = thread;
}
