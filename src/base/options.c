#include "base/options.h"

#include <string.h>

#include "base/scope.h"

enum { LARGEST_PLAUSIBLE = 1024 };

bool options_read(lw_scope *s, const char *operation, const void *given, void *options,
                  size_t size) {
    memset(options, 0, size);
    if (!given) return scope_ok(s);
    size_t given_size = *(const size_t *)given;
    if (given_size < size || given_size > LARGEST_PLAUSIBLE) {
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: the options' size is %zu; set it to the sizeof the struct", operation,
                   given_size);
        return false;
    }
    memcpy(options, given, size);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i] != 0)
            scope_fail(s, LW_ERROR_VALUE, "%s: an option is set that is newer than Lanewise %s",
                       operation, LW_VERSION);
    return scope_ok(s);
}
