/* Lanewise's transport over MPI 3. It is compiled with your program, against your MPI, so the
 * library links none, and lanewise.h does not include it.
 *
 *     MPI_Init(&argc, &argv);
 *     lw_mpi_init(s, MPI_COMM_WORLD);
 *     ...
 *     lw_dist_finish(s);
 *     MPI_Finalize();
 *
 * Threads that use a shared table at the same time need MPI_THREAD_MULTIPLE. Only lw_mpi_init is
 * for users to call. */
#ifndef LANEWISE_MPI_H
#define LANEWISE_MPI_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dist.h"

typedef struct {
    MPI_Comm comm;
    MPI_Request requests[LW_DIST_SLOTS];
} lw_mpi_job;

static inline bool lw_mpi_ok(lw_scope *s, int code) {
    if (code == MPI_SUCCESS) return true;
    char message[MPI_MAX_ERROR_STRING + 8] = "MPI: ";
    int length;
    MPI_Error_string(code, message + strlen(message), &length);
    lw_scope_fail(s, LW_ERROR_DEVICE, message);
    return false;
}

static inline void *lw_mpi_allocate(lw_scope *s, size_t size) {
    void *memory = malloc(size);
    if (!memory) lw_scope_fail(s, LW_ERROR_MEMORY, "MPI: out of memory");
    return memory;
}

static inline MPI_Datatype lw_mpi_type(lw_dtype dtype) {
    return dtype == LW_FLOAT32 ? MPI_FLOAT : dtype == LW_FLOAT64 ? MPI_DOUBLE : MPI_UINT64_T;
}

static inline void lw_mpi_start_sum(lw_scope *s, void *context, int slot, void *data, int count,
                                    lw_dtype dtype) {
    lw_mpi_job *job = (lw_mpi_job *)context;
    lw_mpi_ok(s, MPI_Iallreduce(MPI_IN_PLACE, data, count, lw_mpi_type(dtype), MPI_SUM, job->comm,
                                job->requests + slot));
}

static inline void lw_mpi_start_broadcast(lw_scope *s, void *context, int slot, void *data,
                                          int count, int root) {
    lw_mpi_job *job = (lw_mpi_job *)context;
    lw_mpi_ok(s, MPI_Ibcast(data, count, MPI_BYTE, root, job->comm, job->requests + slot));
}

static inline void lw_mpi_start_gather(lw_scope *s, void *context, int slot, void *data,
                                       const int *counts, const int *offsets) {
    lw_mpi_job *job = (lw_mpi_job *)context;
    lw_mpi_ok(s, MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, counts, offsets, MPI_BYTE,
                                 job->comm, job->requests + slot));
}

static inline bool lw_mpi_is_done(lw_scope *s, void *context, int slot) {
    int is_done = 0;
    lw_mpi_ok(s, MPI_Test(((lw_mpi_job *)context)->requests + slot, &is_done, MPI_STATUS_IGNORE));
    return is_done != 0;
}

/* Each rank has whole cache lines, and at least one, even if it has no rows. */
static inline void *lw_mpi_open_window(lw_scope *s, void *context, const void *initial,
                                       int64_t bytes) {
    MPI_Comm comm = ((lw_mpi_job *)context)->comm;
    MPI_Win *window = (MPI_Win *)lw_mpi_allocate(s, sizeof(MPI_Win));
    MPI_Aint padded = (MPI_Aint)(bytes / 64 + 1) * 64;
    void *memory;
    if (window && lw_mpi_ok(s, MPI_Win_allocate(padded, 1, MPI_INFO_NULL, comm, &memory, window)) &&
        lw_mpi_ok(s, MPI_Win_set_errhandler(*window, MPI_ERRORS_RETURN)) &&
        lw_mpi_ok(s, MPI_Win_lock_all(MPI_MODE_NOCHECK, *window))) {
        if (bytes > 0) memcpy(memory, initial, (size_t)bytes);
        if (lw_mpi_ok(s, MPI_Win_sync(*window)) && lw_mpi_ok(s, MPI_Barrier(comm))) return window;
    }
    free(window);
    return NULL;
}

static inline void lw_mpi_close_window(lw_scope *s, void *context, void *handle) {
    (void)context;
    MPI_Win *window = (MPI_Win *)handle;
    if (lw_mpi_ok(s, MPI_Win_unlock_all(*window))) lw_mpi_ok(s, MPI_Win_free(window));
    free(window);
}

/* A plain MPI_Get would not be atomic, so reading is an accumulation that does nothing. */
static inline void lw_mpi_access_rows(lw_scope *s, void *handle, int rank, bool adds,
                                      const int *rows, int count, int width, lw_dtype dtype,
                                      void *data) {
    MPI_Win window = *(MPI_Win *)handle;
    MPI_Datatype element = lw_mpi_type(dtype), row, chosen;
    if (!lw_mpi_ok(s, MPI_Type_contiguous(width, element, &row))) return;
    if (lw_mpi_ok(s, MPI_Type_create_indexed_block(count, 1, rows, row, &chosen))) {
        if (lw_mpi_ok(s, MPI_Type_commit(&chosen)) &&
            lw_mpi_ok(s, adds ? MPI_Accumulate(data, count * width, element, rank, 0, 1, chosen,
                                               MPI_SUM, window)
                              : MPI_Get_accumulate(NULL, 0, element, data, count * width, element,
                                                   rank, 0, 1, chosen, MPI_NO_OP, window)))
            lw_mpi_ok(s, MPI_Win_flush(rank, window));
        MPI_Type_free(&chosen);
    }
    MPI_Type_free(&row);
}

static inline void lw_mpi_end_job(void *context, const char *message) {
    (void)context;
    fprintf(stderr, "%s\n", message);
    fflush(NULL);
    double start = MPI_Wtime();
    while (MPI_Wtime() < start + 0.1) {
    } /* for the launcher to pass that on */
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static inline void lw_mpi_release(void *context) {
    MPI_Comm_free(&((lw_mpi_job *)context)->comm);
    free(context);
}

/* Joins the ranks of a communicator, all of which call this. Lanewise talks over a duplicate of it,
 * and so never meets the program's own messages. */
static inline void lw_mpi_init(lw_scope *s, MPI_Comm comm) {
    int is_ready = 0;
    MPI_Initialized(&is_ready);
    if (!is_ready) lw_scope_fail(s, LW_ERROR_VALUE, "lw_mpi_init: call MPI_Init first");
    lw_mpi_job *job = is_ready ? (lw_mpi_job *)lw_mpi_allocate(s, sizeof *job) : NULL;
    if (!job || !lw_mpi_ok(s, MPI_Comm_dup(comm, &job->comm))) {
        free(job);
        return;
    }
    lw_transport transport;
    memset(&transport, 0, sizeof transport);
    transport.size = sizeof transport;
    transport.context = job;
    lw_mpi_ok(s, MPI_Comm_set_errhandler(job->comm, MPI_ERRORS_RETURN));
    lw_mpi_ok(s, MPI_Comm_rank(job->comm, &transport.rank));
    lw_mpi_ok(s, MPI_Comm_size(job->comm, &transport.rank_count));
    transport.start_sum = lw_mpi_start_sum;
    transport.start_broadcast = lw_mpi_start_broadcast;
    transport.start_gather = lw_mpi_start_gather;
    transport.is_done = lw_mpi_is_done;
    transport.open_window = lw_mpi_open_window;
    transport.close_window = lw_mpi_close_window;
    transport.access_rows = lw_mpi_access_rows;
    transport.end_job = lw_mpi_end_job;
    transport.release = lw_mpi_release;
    lw_dist_init(s, &transport);
}

#endif
