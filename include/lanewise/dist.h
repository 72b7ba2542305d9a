/* Work over many processes, which are called ranks. A program that has not joined a job is rank 0
 * of 1, and then each collective is the identity.
 *
 * Every rank makes the same collective calls in the same order, from one thread at a time. If they
 * differ in a call, a dtype or a shape, all get an error. Under a derivative, the quantity that is
 * differentiated is the sum of all ranks' losses. */
#ifndef LANEWISE_DIST_H
#define LANEWISE_DIST_H

#include "transforms.h"

/* After an error these give 0 and 1. */
LW_API int lw_dist_rank(lw_scope *s);
LW_API int lw_dist_size(lw_scope *s);

/* Collectives */

typedef enum { LW_DIST_SUM, LW_DIST_MEAN, LW_DIST_MIN, LW_DIST_MAX } lw_dist_reduction;

/* Combines the ranks' arrays, element by element. A sum keeps the dtype, and so refuses bools. The
 * least and the greatest take room for every rank's array. */
LW_API lw_array *lw_dist_all_reduce(lw_scope *s, lw_array *x, lw_dist_reduction reduction);

/* Joins the ranks' arrays along an axis, in which their lengths may differ. Under lw_jit the joined
 * length is therefore symbolic, as from lw_dim_from. */
LW_API lw_array *lw_dist_all_gather(lw_scope *s, lw_array *x, int axis);

/* The array that `root` gives. The others give one of the same dtype and shape. */
LW_API lw_array *lw_dist_broadcast(lw_scope *s, lw_array *x, int root);

/* Waits until every rank has come this far. */
LW_API void lw_dist_barrier(lw_scope *s);

/* The mean of each gradient over the ranks, weighted by a scalar such as the size of the rank's
 * batch; NULL, on every rank, stands for 1. A rank of weight 0 adds nothing, not even a NaN, unless
 * all have weight 0, when they count alike. `averages` may be `gradients`. */
LW_API void lw_dist_average_gradients(lw_scope *s, int count, lw_array *const *gradients,
                                      lw_array *weight, lw_array **averages);
/* The same for a row-sparse gradient, which is replaced by all ranks' indices, as one axis of
 * int64, and their weighted rows. */
LW_API void lw_dist_average_rows(lw_scope *s, lw_array **indices, lw_array **rows,
                                 lw_array *weight);

/* lw_vmap with the batch split over the ranks. Every rank gives the whole batch, and gets the whole
 * result. Derivatives are averaged over the ranks, so if all form one loss, each gets its gradient.
 */
LW_API lw_function *lw_dist_vmap(lw_scope *s, lw_function *f, const lw_vmap_options *options);

/* Hogwild */

/* Rows that any thread of any rank may read and add to, with no lock. No addition is lost, but a
 * reader may see a row with part of one. It is counted like an array, and cannot be traced. */
typedef struct lw_shared_table lw_shared_table;

/* A collective. The table starts from rank 0's float32 or float64 values, whose first axis is the
 * rows, and each rank stores a share of them. NULL after an error. */
LW_API lw_shared_table *lw_shared_table_new(lw_scope *s, lw_array *values);
/* table[indices], on the host. NULL reads every row. */
LW_API lw_array *lw_shared_table_read(lw_scope *s, lw_shared_table *table, lw_array *indices);
/* table[indices] += rows, which broadcast. Where an index repeats, each of its rows is added. */
LW_API void lw_shared_table_add(lw_scope *s, lw_shared_table *table, lw_array *indices,
                                lw_array *rows);

/* Joining a job. For MPI, lanewise/mpi.h does this. */

/* How many operations a transport may have under way. Each is known by its slot. */
#define LW_DIST_SLOTS 4

/* How data moves between ranks. A function reports an error with lw_scope_fail. Counts are of
 * elements where there is a dtype, and of bytes elsewhere. */
typedef struct {
    size_t size; /* of this struct */
    void *context;
    int rank, rank_count;
    int largest_count; /* the most that one call may move; by default 2^30 */

    /* Collectives that work in place, and return at once. Sums are of float32, float64 or uint64.
     * In a gather each rank has filled its own part. */
    void (*start_sum)(lw_scope *s, void *context, int slot, void *data, int count, lw_dtype dtype);
    void (*start_broadcast)(lw_scope *s, void *context, int slot, void *data, int count, int root);
    void (*start_gather)(lw_scope *s, void *context, int slot, void *data, const int *counts,
                         const int *offsets);
    /* Lets them advance. Once it has said yes, the slot is free. */
    bool (*is_done)(lw_scope *s, void *context, int slot);

    /* A window is memory on each rank that all can reach. Opening and closing are collective, and
     * opening returns when every rank has copied its initial values. */
    void *(*open_window)(lw_scope *s, void *context, const void *initial, int64_t bytes);
    void (*close_window)(lw_scope *s, void *context, void *window);
    /* Adds `data` to rows of one rank's window, or else reads them into it, atomically for each
     * element, and waits for that. The rows are in rising order, and each is `width` elements. */
    void (*access_rows)(lw_scope *s, void *window, int rank, bool adds, const int *rows, int count,
                        int width, lw_dtype dtype, void *data);

    /* Shows the message and ends every rank. */
    void (*end_job)(void *context, const char *message);
    /* Called exactly once, unless it is NULL: on leaving the job, or on failing to join it. */
    void (*release)(void *context);
} lw_transport;

/* Joins a job, before any other call of this header, and even if the scope has failed. The struct
 * is copied. */
LW_API void lw_dist_init(lw_scope *s, const lw_transport *transport);

/* Leaves the job once every rank does; those that call a collective instead get an error. If the
 * scope has failed, it ends the whole job with that message. No other thread may be at work on the
 * job or its tables, which cannot be used afterwards. Harmless with no job. */
LW_API void lw_dist_finish(lw_scope *s);

#endif
