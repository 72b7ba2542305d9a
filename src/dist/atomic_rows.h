/* Rows of float32 or float64 that the threads of one process share with no lock. */
#ifndef LANEWISE_DIST_ATOMIC_ROWS_H
#define LANEWISE_DIST_ATOMIC_ROWS_H

#include "array/array.h"

/* Adds `matrix` to those rows of `table`, in order, or else fills it from them. Both are row-major
 * and on the host. Each element is one relaxed atomic operation. */
void atomic_rows_access(lw_scope *s, lw_array *table, bool adds, const int64_t *rows,
                        lw_array *matrix);

#endif
