/* Sharing the processors, and the moment of a fork, with the provider. All of these need one. */
#ifndef LANEWISE_BASE_LAPACK_THREADS_H
#define LANEWISE_BASE_LAPACK_THREADS_H

#include "base/lapack/deputy.h"
#include "base/parallel.h"
#include "lanewise/array.h"

/* parallel_run, for units that call the provider. Either our threads share out the units while its
 * own are held to one, or a few large units take turns and its threads work on each. */
void lapack_parallel_run(lw_scope *s, const parallel_loop *loop);

/* These go around each call of a routine, and nothing else goes between them. A fork waits for the
 * calls under way: it would stop the provider's threads under them, or copy its locks while held.
 */
const lapack_routines *lapack_enter(lw_dtype dtype);
void lapack_leave(void);
/* Waits for the calls under way, and holds up later ones. It is also for the end of the process,
 * when the provider frees its buffers under any thread that is still using them. */
void lapack_pause(void);

#define LAPACK_CALL(dtype, routine, ...)                                                           \
    (lapack_deputy() ? lapack_deputy()->routine(__VA_ARGS__)                                       \
                     : (lapack_enter(dtype)->routine(__VA_ARGS__), lapack_leave()))

#endif
