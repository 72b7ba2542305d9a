/* Composites of many operations, which compile themselves when no transform is tracing them. */
#ifndef LANEWISE_COMPILE_COMPOSITE_H
#define LANEWISE_COMPILE_COMPOSITE_H

#include "compile/program.h"

/* Runs `f`, whose graph must depend on nothing but the cache that it is given with, the dtypes and
 * shapes of its inputs, and which of them are NULL. Outputs may be NULL too. None may be an
 * empty vector of bool, unless an input is. */
array_list composite_run(lw_scope *s, program_cache *cache, donation given, routine f,
                         array_list inputs);

#endif
