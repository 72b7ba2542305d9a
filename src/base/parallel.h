/* A loop over independent units of work: threaded when that pays, cancellable, and always in the
 * default floating-point mode. */
#ifndef LANEWISE_BASE_PARALLEL_H
#define LANEWISE_BASE_PARALLEL_H

#include "lanewise/scope.h"

/* One thread's share of a loop. */
typedef struct {
    char *scratch; /* aligned like a block, and kept from one range to the next */
    bool is_fresh; /* whether this is its first range */
    bool is_caller;
    lw_scope *scope; /* for worker_should_stop alone: workers never allocate or report errors */
} worker;

typedef struct {
    int64_t count;
    double unit_nanoseconds; /* a rough guess, which sets the threads and the size of a range */
    int64_t scratch_size;    /* bytes per thread */
    void (*run)(const void *context, int64_t begin, int64_t end, worker *self);
    const void *context;
} parallel_loop;

void parallel_run(lw_scope *s, const parallel_loop *loop);

/* For units that take many milliseconds. It is asked between ranges anyway. */
bool worker_should_stop(worker *self);

#endif
