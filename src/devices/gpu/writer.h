/* Text that grows, in a scope's memory. After any error of the scope, writing does nothing. */
#ifndef LANEWISE_DEVICES_GPU_WRITER_H
#define LANEWISE_DEVICES_GPU_WRITER_H

#include <stdarg.h>

#include "base/scope.h"

/* It is empty when only its scope is set. `chars` ends in a zero once anything is written. */
typedef struct {
    lw_scope *scope;
    char *chars;
    size_t length, capacity;
} writer;

void write_chars(writer *out, const char *chars, size_t count);
__attribute__((format(printf, 2, 3))) void write_text(writer *out, const char *format, ...);
__attribute__((format(printf, 2, 0))) void write_list(writer *out, const char *format,
                                                      va_list arguments);

#endif
