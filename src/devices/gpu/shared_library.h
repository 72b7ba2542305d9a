/* A vendor's library is declared by three lists of macros: its types, its constants and its
 * functions. A build needs none of the vendor's headers, and a test compares the lists with them.
 */
#ifndef LANEWISE_DEVICES_GPU_SHARED_LIBRARY_H
#define LANEWISE_DEVICES_GPU_SHARED_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

#define DECLARE_TYPE(name, definition) typedef definition name;
#define DECLARE_CONSTANT(name, value) name = (value),
/* A function is exported as its name followed by `version`, which is mostly empty. */
#define DECLARE_FUNCTION(result, name, version, parameters) result(*name) parameters;
#define SYMBOL_OF_FUNCTION(result, name, version, parameters) #name #version "\0"

/* Fills a struct of DECLARE_FUNCTION from the same list's SYMBOL_OF_FUNCTION. Returns the first
 * symbol that the library lacks, or NULL. */
const char *bind_functions(void *library, const char *symbols, void *functions);

/* Whether what dlerror said means that the library of that name is not there. The loader names the
 * file that it could not find, which may instead be one that the library needs. */
bool library_is_absent(const char *name, const char *error);

/* The file that holds some code, with links resolved, or "". */
void path_of_code(const void *code, char *path, size_t capacity);

#endif
