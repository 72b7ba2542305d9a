/* A function that has been traced and compiled, and the cache that holds those of one jit. */
#ifndef LANEWISE_COMPILE_PROGRAM_H
#define LANEWISE_COMPILE_PROGRAM_H

#include "compile/donation.h"
#include "compile/passes.h"

/* Immutable once it is made, so any thread may run it. */
typedef struct {
    object header;
    graph *traced;   /* its first input is the predicate of its effects */
    graph *compiled; /* NULL if the function closed over a traced array */
    object *note;    /* whatever a front end learnt while tracing, which it sets at once; or NULL */
    bool is_weak[];  /* for each input, whether it was traced as a number written in a formula */
} program;

/* Traces `f` on arrays like those. It returns NULL on
 * error, and else a program that belongs to the scope. */
program *program_new(lw_scope *s, routine f, array_list like, donation donated);

/* Runs the compiled graph. Within another transform it replays the traced one, for that to see. */
array_list program_run(lw_scope *s, const program *p, array_list inputs);

memory_plan program_plan(lw_scope *s, const program *p);
/* For people: the compiled graph and its memory, in text that belongs to the scope. */
const char *program_explain(lw_scope *s, const program *p);

enum { CACHED_PROGRAMS = 64 };

/* All zeros is an empty one. */
typedef struct {
    int count;
    program *programs[CACHED_PROGRAMS]; /* the most recently used first */
} program_cache;

/* A program that was traced for inputs like these, with a reference in the scope; or NULL. Without
 * `inputs`, any will do. */
program *cache_find(lw_scope *s, program_cache *cache, const array_list *inputs);
void cache_add(program_cache *cache, program *p);
void cache_destroy(program_cache *cache);

#endif
