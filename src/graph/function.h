/* The inside of a function handle. A transform is a callback whose `user` holds the function that
 * it wraps. */
#ifndef LANEWISE_GRAPH_FUNCTION_H
#define LANEWISE_GRAPH_FUNCTION_H

#include "base/object.h"
#include "lanewise/function.h"

struct lw_function {
    object header;
    lw_callback callback;
    int input_count, output_count;
    void *user;
    void (*release)(void *user);
};

/* What calls return after an error. */
extern lw_function *const poison_function;

/* Whether the scope is good and `f` is a function that a user may pass. */
bool function_check(lw_scope *s, const char *operation, const lw_function *f);

#endif
