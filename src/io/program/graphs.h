/* A program's graphs as text, and back. */
#ifndef LANEWISE_IO_PROGRAM_GRAPHS_H
#define LANEWISE_IO_PROGRAM_GRAPHS_H

#include "io/program/constants.h"

/* A front end's errors are its own. If one is pending and is an ordinary one, this clears it,
 * describes it, and returns true. */
typedef bool (*error_taker)(phrase *description);

/* Sets the program's `sizes` and `graphs`, and its version: the oldest that can express them.
 * `take_error` may be NULL. */
void write_graphs(lw_scope *s, constant_names *constants, const graph *traced,
                  error_taker take_error);

/* Sets its `traced` from those three. The text is not trusted: each node must keep its primitive's
 * contract, and its results are whatever the shape rule declares. */
void read_graphs(lw_scope *s, lw_program *p);

#endif
