/* Short text for messages, returned by value so that it can stand inside a call to scope_fail. */
#ifndef LANEWISE_BASE_TEXT_H
#define LANEWISE_BASE_TEXT_H

#include <stddef.h>

typedef struct {
    size_t length;
    char chars[200];
} phrase;

/* What does not fit is cut, and the phrase then ends in "...". */
__attribute__((format(printf, 2, 3))) void phrase_append(phrase *text, const char *format, ...);

#endif
