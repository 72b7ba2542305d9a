/* The inside of a saved program.
 *
 * Export writes the graph as text and then reads that text, just as loading does. So a program is
 * the same before it is saved and after, and holds none of its maker's code. */
#ifndef LANEWISE_IO_PROGRAM_PROGRAM_H
#define LANEWISE_IO_PROGRAM_PROGRAM_H

#include "base/hash_table.h"
#include "graph/function.h"
#include "graph/graph.h"
#include "io/program/format.h"
#include "lanewise/programs.h"

/* A weight, a constant, or part of a sample. */
typedef struct program_array {
    const char *name, *group;
    lw_array *array; /* row-major, on the host, and never written; this holds a reference */
    uint32_t crc;
    struct program_array *next; /* in the file */
} program_array;

struct lw_program {
    object header;
    lw_program_info info;
    const char *sizes, *graphs; /* as they are in the file */
    const char *trees;          /* how a front end nests the inputs and outputs, or "null" */
    graph *traced;              /* its first input is the predicate of its effects */
    _Atomic(graph *) compiled;  /* NULL until the first call */
    program_array *first, *last;
    int array_count;
    hash_table by_name;
    arena memory;
};

/* For the two that make one. After an error the program is fit only to be dropped. */

/* An empty one, or NULL. */
lw_program *saved_program_new(lw_scope *s);
/* A copy of the text that lasts as long as the program; "" on error. */
const char *program_keep_text(lw_scope *s, lw_program *p, const char *text);
/* Copies the names, none of which may be empty or repeat. */
void program_set_groups(lw_scope *s, lw_program *p, int64_t count, const char *const *names);
/* NULL on error, as when the name is taken. */
program_array *program_add_array(lw_scope *s, lw_program *p, const char *name, lw_array *x,
                                 uint32_t crc);
/* Fills in the weights of `info`, once all are there with their groups. */
void program_list_weights(lw_scope *s, lw_program *p);
/* Fills in its inputs and outputs, once the graph is there. NULL names are the default ones. */
void program_set_signature(lw_scope *s, lw_program *p, const char *const *input_names,
                           const char *const *output_names);

/* For any user of one. */

bool program_check(lw_scope *s, const char *operation, const lw_program *p);
/* It is an error if there is none, and the result is then NULL. */
program_array *program_find_array(lw_scope *s, const lw_program *p, const char *name);
array_list program_sample(lw_scope *s, const lw_program *p, int sample, const char *side,
                          int count);
/* The program, as the function of a routine. */
array_list saved_program_run(lw_scope *s, array_list inputs, void *context);

/* Of the elements of a row-major array on the host. It can be cancelled. */
uint32_t array_checksum(lw_scope *s, const lw_array *x);
void require_intact(lw_scope *s, const program_array *stored);

/* The program in a file that has been opened, or NULL. Errors do not name the file. */
lw_program *program_in_catalog(lw_scope *s, const catalog *c);

#endif
