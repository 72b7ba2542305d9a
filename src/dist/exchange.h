/* One collective's traffic among several ranks. It opens with the ranks checking that they are
 * about to do the same thing, which costs one sum of one word, and turns a hang into an error.
 *
 * A rank that fails between opening and closing has left the others waiting. It is then out of
 * step: it can open no other exchange, and ends the job when it leaves. */
#ifndef LANEWISE_DIST_EXCHANGE_H
#define LANEWISE_DIST_EXCHANGE_H

#include "array/list.h"
#include "dist/job.h"

/* What a rank is about to do. Ranks agree if their hashes do, and the text is for people. */
typedef struct {
    uint64_t hash;
    phrase text;
} intent;

/* To call `operation` on arrays of these dtypes and shapes. */
intent intent_of(const char *operation, array_list arrays);

/* If it returns true, exchange_close must follow, which waits for all that was started. */
bool exchange_open(lw_scope *s, const char *operation, const intent *own);
void exchange_close(lw_scope *s);

/* These start work in place, on a row-major array on the host, of any size. */
/* Of 64-bit integers, or floating point of single or double precision. */
void exchange_sum(lw_scope *s, lw_array *x);
void exchange_broadcast(lw_scope *s, lw_array *x, int root);
/* Rank r has filled lengths[r] positions of the first axis, after those of the ranks before. */
void exchange_gather(lw_scope *s, lw_array *x, const int64_t *lengths);

/* Lets the started work advance, which few transports do by themselves. */
void exchange_advance(lw_scope *s);
void exchange_wait(lw_scope *s);

/* Waits until every rank has called this, and meanwhile refuses whatever they open. */
void exchange_farewell(lw_scope *s);
/* Forgets a job whose transport is gone. */
void exchange_reset(void);

#endif
