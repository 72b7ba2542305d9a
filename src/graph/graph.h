/* A graph is a list of nodes in the order in which they were traced, which is an order in which
 * they can run. Passes walk that list, and never recurse. */
#ifndef LANEWISE_GRAPH_GRAPH_H
#define LANEWISE_GRAPH_GRAPH_H

#include "array/list.h"
#include "graph/primitive.h"

typedef struct value {
    lw_dtype dtype;
    int rank;
    const lw_dim *shape;
    const device *device; /* where it was when it was traced */
    int64_t number;       /* from 0 within its graph, for a pass's tables */
} value;

typedef struct node {
    const primitive *primitive;
    const void *attributes;
    int operand_count, result_count;
    bool has_effect; /* of its own, or in a graph that it holds */
    value **operands;
    value *results;
    struct node *previous, *next;
} node;

/* An array from outside the graph, concrete or of an outer trace, that serves as an extra input. */
typedef struct capture {
    value value;
    lw_array *array; /* holds a reference */
    struct capture *next;
} capture;

typedef struct held_object {
    object *held;
    struct held_object *next;
} held_object;

typedef enum {
    TRACE_DEPENDENTS, /* records what depends on its inputs; the rest happens outside it */
    TRACE_EVERYTHING
} trace_mode;

typedef struct graph {
    object header;
    int input_count, output_count;
    value **inputs, **outputs;
    capture *captures;
    node *first, *last;
    int64_t value_count;
    bool has_effect, happens_once;
    held_object *held; /* the graphs and functions in its attributes */

    /* While it is being traced. */
    const char *transform; /* who traces it, for messages */
    object *token;         /* the owner of its traced arrays */
    trace_mode mode;
    lw_array *active; /* in a branch or a loop: its first input, the predicate of its effects */
    /* If set, calls come here and are not recorded. Their results are declared, and may be
     * replaced. */
    void (*intercept)(lw_scope *s, struct graph *trace, const call *c);
    void *context; /* the interceptor's */
    struct graph *outer;

    arena memory;
} graph;

/* An empty graph that belongs to the scope, or NULL. */
graph *graph_new(lw_scope *s);
bool is_graph(const object *x);

/* Each of these numbers new values, with the dtypes and shapes of the arrays given. */
void graph_set_inputs(lw_scope *s, graph *g, int count, lw_array *const *like);
value *graph_capture(lw_scope *s, graph *g, lw_array *x);
/* The caller fills in the node's operands. */
node *graph_append(lw_scope *s, graph *g, const call *c);
/* Keeps a graph or a function alive for as long as `g`. */
void graph_hold(lw_scope *s, graph *g, object *held);
/* Puts a node at the end of the list. */
void graph_link(graph *g, node *n);
/* Takes a node out of the list. Its memory stays with the graph. */
void graph_unlink(graph *g, node *n);

/* For a derivative that would apply this a second time: it is an error if the primitive, or one in
 * a graph that it holds, HAPPENS_ONCE. */
void require_repeatable(lw_scope *s, const primitive *p, const void *attributes);

/* Turns what these graphs captured into further inputs, the same ones for each, and returns those
 * arrays. A closed graph refers to nothing outside it. */
array_list graphs_close(lw_scope *s, int count, graph *const *graphs);

/* Sets whether each output depends on a marked input. It does not look inside the graphs that nodes
 * hold, so it may say yes where they would say no. */
void graph_spread(lw_scope *s, graph *g, const bool *inputs, bool *outputs);

/* An array with the dtype and shape of a value, and no contents. */
static inline lw_array *array_like_value(lw_scope *s, const value *v) {
    return array_like(s, &(lw_array){.dtype = v->dtype,
                                     .rank = v->rank,
                                     .device = v->device,
                                     .shape = (lw_dim *)v->shape});
}

static inline array_list arrays_like_values(lw_scope *s, int count, value *const *values) {
    array_list shells = list_new(s, count);
    for (int i = 0; i < shells.count; i++) shells.items[i] = array_like_value(s, values[i]);
    return shells;
}

/* The graph in one field of a node's attributes, or NULL if the field holds none. */
static inline graph *held_graph(const void *attributes, const field *f) {
    return f->kind == FIELD_GRAPH ? *(graph *const *)field_in(attributes, f) : NULL;
}

/* The number of batch axes that an operand of a node has. */
static inline int operand_batch_rank(const node *n, int operand) {
    return n->operands[operand]->rank - core_rank_of(n->primitive, n->attributes, operand);
}

/* The graph as text, which belongs to the scope. */
const char *graph_print(lw_scope *s, const graph *g);

/* Checks that each value is made once and before its uses, and that each node's results are what
 * its shape rule declares. */
void graph_verify(lw_scope *s, const graph *g);

#endif
