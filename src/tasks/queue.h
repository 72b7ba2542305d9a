/* The inside of a queue. A record changes hands in one step under the monitor's lock, and a reader
 * that fails afterwards gives it back. So none is lost, and none is read twice. */
#ifndef LANEWISE_TASKS_QUEUE_H
#define LANEWISE_TASKS_QUEUE_H

#include "array/list.h"
#include "lanewise/tasks.h"

typedef struct record {
    struct record *next;
    object *note; /* a front end's, or NULL */
    int count;
    lw_array *arrays[]; /* NULL where a front end has something else */
} record;

/* Whether the scope is good and `q` is a queue. */
bool queue_check(lw_scope *s, const char *operation, const lw_queue *q);
/* Whether a caller's list can be read as `count` items, whatever the state of the scope. */
bool record_list_check(lw_scope *s, const char *operation, int count, const void *list);

/* The oldest record, for the only holder of a queue. */
const record *queue_front(const lw_queue *q);

/* A concrete array that nobody can change: `x`, or a copy if its memory is borrowed. */
lw_array *with_own_memory(lw_scope *s, const char *operation, lw_array *x);

/* The record holds the arrays as they are, and the note. */
lw_outcome queue_put(lw_scope *s, const char *operation, lw_queue *q, array_list arrays,
                     object *note, double timeout);

/* Takes `wanted` records, or what a closed queue has left, and calls `read` on each. If the scope
 * fails there, they all go back. Either way, what `read` wants to keep it must hold. */
typedef void (*record_reader)(lw_scope *s, const record *r, void *context);
lw_outcome queue_take(lw_scope *s, const char *operation, lw_queue *q, int64_t wanted,
                      double timeout, record_reader read, void *context);

/* The direct forms of lw_enqueue and lw_dequeue. `like` gives only dtypes and shapes, and the flag
 * is the first result. */
lw_array *call_enqueue(lw_scope *s, lw_queue *q, array_list arrays, object *note);
array_list call_dequeue(lw_scope *s, lw_queue *q, array_list like);

#endif
