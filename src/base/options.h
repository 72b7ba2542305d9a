/* Public option structs begin with their own size, so that they can grow. */
#ifndef LANEWISE_BASE_OPTIONS_H
#define LANEWISE_BASE_OPTIONS_H

#include "lanewise/scope.h"

/* Fills `options`, of `size` bytes, from the caller's struct, which may be NULL, or newer and
 * longer. No struct has had a shorter release, so a shorter one is a mistake. Returns whether the
 * scope is still good. */
bool options_read(lw_scope *s, const char *operation, const void *given, void *options,
                  size_t size);

#endif
