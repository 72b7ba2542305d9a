#include "dist/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/options.h"
#include "dist/exchange.h"
#include "dist/window.h"

/* It keeps every count and offset within an int. */
enum { LARGEST_COUNT = 1 << 30 };

static lw_transport transport;
static pid_t member; /* the process that joined, whose forked children did not */
static atomic_bool is_claimed, is_joined;

const lw_transport *job_transport(void) { return atomic_load(&is_joined) ? &transport : NULL; }

/* Hydra (MPICH and its descendants), Open MPI, and then srun, within which either may run. */
int launched_size(void) {
    static const char *const names[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *text = getenv(names[i]);
        if (text) return (int)clamp(strtol(text, NULL, 10), 0, INT32_MAX);
    }
    return 0;
}

job_place place_in_job(lw_scope *s, const char *operation) {
    if (job_transport() && getpid() != member)
        scope_fail(s, LW_ERROR_VALUE, "%s: this process was forked from a rank, and is not one",
                   operation);
    if (!job_transport() && launched_size() > 1)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: this process is one of %d that were started together, but is in no job; "
                   "call lw.dist.init() first, or lw_mpi_init in C",
                   operation, launched_size());
    if (!scope_ok(s) || !job_transport()) return (job_place){0, 1};
    return (job_place){transport.rank, transport.rank_count};
}

int lw_dist_rank(lw_scope *s) { return (int)place_in_job(s, "dist.rank").rank; }
int lw_dist_size(lw_scope *s) { return (int)place_in_job(s, "dist.size").size; }

lw_dim share_start(lw_scope *s, lw_dim total, int64_t rank, int64_t size) {
    return dim_divide(s, dim_multiply(s, total, rank), size);
}

static void check_transport(lw_scope *s, const lw_transport *t) {
    if (!t->start_sum || !t->start_broadcast || !t->start_gather || !t->is_done ||
        !t->open_window || !t->close_window || !t->access_rows || !t->end_job)
        scope_fail(s, LW_ERROR_VALUE, "dist.init: the transport lacks a function");
    if (t->rank < 0 || t->rank >= t->rank_count)
        scope_fail(s, LW_ERROR_VALUE, "dist.init: there is no rank %d of %d", t->rank,
                   t->rank_count);
    if (t->largest_count < 0)
        scope_fail(s, LW_ERROR_VALUE, "dist.init: largest_count cannot be %d", t->largest_count);
}

static void join(lw_scope *s, const lw_transport *given) {
    lw_transport t;
    if (options_read(s, "dist.init", given, &t, sizeof t)) check_transport(s, &t);
    if (scope_ok(s) && atomic_exchange(&is_claimed, true))
        scope_fail(s, LW_ERROR_VALUE, "dist.init: this process is in a job already");
    if (!scope_ok(s)) {
        if (given && given->size >= sizeof t && given->release) given->release(given->context);
        return;
    }
    if (t.largest_count == 0 || t.largest_count > LARGEST_COUNT) t.largest_count = LARGEST_COUNT;
    transport = t;
    member = getpid();
    atomic_store(&is_joined, true);
}

/* A rank that has already failed still joins, or it could not tell the others. */
void lw_dist_init(lw_scope *s, const lw_transport *given) {
    lw_scope own;
    scope_init(&own, NULL);
    join(&own, given);
    if (!scope_ok(&own)) lw_scope_fail(s, own.status, own.message);
    scope_destroy(&own);
}

static void end_job(lw_scope *s) {
    char message[sizeof s->message + 40];
    snprintf(message, sizeof message, "Rank %d of %d failed: %s", transport.rank,
             transport.rank_count, lw_scope_message(s));
    transport.end_job(transport.context, message);
}

void lw_dist_finish(lw_scope *s) {
    if (!s || !job_transport() || getpid() != member) return;
    if (transport.rank_count > 1) {
        exchange_farewell(s);
        windows_close_all(s);
    }
    if (!scope_ok(s)) end_job(s);
    atomic_store(&is_joined, false);
    if (transport.release) transport.release(transport.context);
    exchange_reset();
    atomic_store(&is_claimed, false);
}
