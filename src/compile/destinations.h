/* Running a program into memory that its caller has, as XLA and PyTorch need. */
#ifndef LANEWISE_COMPILE_DESTINATIONS_H
#define LANEWISE_COMPILE_DESTINATIONS_H

#include "compile/program.h"

/* Writes each result to its destination: a row-major array of its dtype and shape that overlaps no
 * other, nor any input. A result that a region makes is made there, and any other is copied.
 * Nothing may be being traced. */
void program_run_into(lw_scope *s, const program *p, array_list inputs, array_list destinations);

#endif
