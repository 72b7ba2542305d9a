#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void phrase_append(phrase *text, const char *format, ...) {
    size_t room = sizeof text->chars - text->length;
    va_list arguments;
    va_start(arguments, format);
    int wanted = vsnprintf(text->chars + text->length, room, format, arguments);
    va_end(arguments);
    if (wanted >= 0 && (size_t)wanted < room) {
        text->length += (size_t)wanted;
    } else {
        text->length = sizeof text->chars - 1;
        memcpy(text->chars + text->length - 3, "...", 4);
    }
}
