/* Namespaces for a language without them. */
#ifndef LANEWISE_DEVICES_GPU_RENAME_H
#define LANEWISE_DEVICES_GPU_RENAME_H

#include "devices/gpu/writer.h"

/* Writes C text with an underscore and the suffix after every use of a name that it defines at file
 * scope: its functions, types, enumerators and macros. A member or a variable that is spelt the
 * same is renamed along with it, which does no harm. */
void write_renamed(writer *out, const char *text, const char *suffix, size_t suffix_length);

#endif
