/* Rows that are spread over several ranks, and reached without their help.
 *
 * Closing a window is collective, which dropping a reference cannot be. So the job holds each too,
 * and whenever the ranks open one they close those that all of them have dropped. */
#ifndef LANEWISE_DIST_WINDOW_H
#define LANEWISE_DIST_WINDOW_H

#include "array/array.h"

typedef struct window window;

/* A collective: rank 0's matrix of floats, on the host. The scope holds the result, or it is NULL.
 */
window *window_open(lw_scope *s, lw_array *matrix);

/* Adds a row-major matrix to those rows, or else fills it from them. They are in rising order. */
void window_access(lw_scope *s, const window *w, bool adds, const int64_t *rows, lw_array *matrix);

/* On leaving the job. If the scope has failed, it only forgets them. */
void windows_close_all(lw_scope *s);

#endif
