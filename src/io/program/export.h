/* Export for a front end, whose functions return any number of arrays. */
#ifndef LANEWISE_IO_PROGRAM_EXPORT_H
#define LANEWISE_IO_PROGRAM_EXPORT_H

#include "io/program/graphs.h"

/* As lw_export, with options that have been read. Until it hands the program on, the front end may
 * set its `trees`, and its signature anew. */
lw_program *export_routine(lw_scope *s, routine f, array_list specs,
                           const lw_export_options *options, error_taker take_error);

#endif
