#include "devices/gpu/shared_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *bind_functions(void *library, const char *symbols, void *functions) {
    const char *missing = NULL;
    for (char *place = functions; *symbols; symbols += strlen(symbols) + 1) {
        void *function = dlsym(library, symbols);
        if (!function && !missing) missing = symbols;
        memcpy(place, &function, sizeof function);
        place += sizeof function;
    }
    return missing;
}

bool library_is_absent(const char *name, const char *error) {
    return strncmp(error, name, strlen(name)) == 0 && strstr(error, strerror(ENOENT));
}

void path_of_code(const void *code, char *path, size_t capacity) {
    Dl_info facts;
    char resolved[PATH_MAX];
    const char *found = code && dladdr(code, &facts) ? realpath(facts.dli_fname, resolved) : NULL;
    snprintf(path, capacity, "%s", found ? found : "");
}
