/* Regions that follow one another in a graph, and need nothing from one another, share a dispatch.
 *
 * The evaluator gives each its memory and goes on. They run when some other node comes, so a tree
 * of small arrays wakes the threads once, and is shared among them as one large array would be. */
#ifndef LANEWISE_GRAPH_REGION_QUEUE_H
#define LANEWISE_GRAPH_REGION_QUEUE_H

#include "base/hash_table.h"
#include "devices/cpu/together.h"
#include "graph/graph.h"

typedef struct {
    cpu_task *first, *last; /* each holds a reference to its arrays */
    hash_table buffers;     /* that they write, or that they alone keep from being written */
    int64_t dead_bytes;     /* that would be free had they run */
    arena memory;           /* in use while there is a task */
} region_queue;

static inline void region_queue_init(region_queue *queue) { queue->first = NULL; }

/* Takes the node, and returns true; or else runs what must be done before that is applied. */
bool region_queue_offer(lw_scope *s, region_queue *queue, const node *n, lw_array **operands,
                        lw_array **results);

/* Runs what is there, or drops it after an error. */
void region_queue_finish(lw_scope *s, region_queue *queue);

#endif
