/* Functions from lists of arrays to lists of arrays. A routine is one that lives on the stack, and
 * is what transforms work on. An lw_function is one that is counted, and so can be kept. */
#ifndef LANEWISE_GRAPH_FUNCTION_H
#define LANEWISE_GRAPH_FUNCTION_H

#include "array/list.h"
#include "lanewise/function.h"

typedef array_list (*routine_body)(lw_scope *s, array_list inputs, void *context);

typedef struct {
    routine_body body;
    void *context;
} routine;

/* A body never sees a failed scope, and its caller never sees part of a result. */
static inline array_list routine_run(lw_scope *s, routine f, array_list inputs) {
    array_list outputs = scope_continues(s) ? f.body(s, inputs, f.context) : empty_list;
    return scope_ok(s) ? outputs : empty_list;
}

/* The functions and graphs that a function is made from. */
typedef struct {
    void *items[3];
} function_parts;

struct lw_function {
    object header;
    routine_body body;             /* whose context is this function */
    int input_count, output_count; /* negative where only a call can tell */
    function_parts parts;
    void (*release)(void *user);
    void *user;
    void *settings; /* room that the maker asked for */
};

/* What calls return after an error. */
extern lw_function *const poison_function;

/* A function that holds a reference to each of its parts. */
lw_function *function_derive(lw_scope *s, routine_body body, int64_t input_count,
                             int64_t output_count, function_parts parts, size_t settings_size);

bool is_function(const object *x);

static inline routine routine_of(const lw_function *f) { return (routine){f->body, (void *)f}; }
static inline routine part_of(const lw_function *f, int index) {
    return routine_of(f->parts.items[index]);
}

/* Whether the scope is good and `f` is a function that a user may pass. */
bool function_check(lw_scope *s, const char *operation, const lw_function *f);
/* The same, and that it has these counts. `role` names it in the error. */
bool function_check_counts(lw_scope *s, const char *operation, const char *role,
                           const lw_function *f, int64_t input_count, int64_t output_count);

#endif
