/* The arrays that export finds, each of which is saved once however often it is used. */
#ifndef LANEWISE_IO_PROGRAM_CONSTANTS_H
#define LANEWISE_IO_PROGRAM_CONSTANTS_H

#include "io/program/program.h"

/* Adds a concrete array to the program, as a copy if anything could change it. NULL on error. */
program_array *keep_array(lw_scope *s, lw_program *p, const char *name, lw_array *x);

/* All zeros but for the program is an empty one. It points into the scope, which must not be
 * rewound meanwhile. */
typedef struct {
    lw_program *program;
    hash_table by_handle, by_contents;
    struct alias *expected;
    int unnamed_count;
} constant_names;

/* Declares a weight that the function is given. */
void expect_given(lw_scope *s, constant_names *names, const program_array *weight);
/* Declares one that it closes over. Tracing may have copied that, so it is known by its elements.
 */
void expect_captured(lw_scope *s, constant_names *names, const program_array *weight);

/* The name of an array that a graph captured. One that is new is added to the program. */
const char *name_of_constant(lw_scope *s, constant_names *names, lw_array *x);

/* Must be called. It is an error if a weight that was to be captured has not been. */
void constant_names_end(lw_scope *s, constant_names *names);

#endif
