#include "devices/gpu/writer.h"

#include <stdio.h>
#include <string.h>

static bool make_room(writer *out, size_t count) {
    if (!scope_ok(out->scope)) return false;
    if (count < out->capacity - out->length) return true;
    size_t capacity = 2 * (out->length + count) + 1024;
    char *chars = scope_allocate(out->scope, (int64_t)capacity, 1);
    if (!chars) return false;
    if (out->chars) memcpy(chars, out->chars, out->length);
    out->chars = chars;
    out->capacity = capacity;
    return true;
}

void write_chars(writer *out, const char *chars, size_t count) {
    if (!make_room(out, count)) return;
    if (count) memcpy(out->chars + out->length, chars, count);
    out->chars[out->length += count] = '\0';
}

void write_list(writer *out, const char *format, va_list arguments) {
    for (size_t wanted = 0; make_room(out, wanted);) {
        size_t room = out->capacity - out->length;
        va_list copy;
        va_copy(copy, arguments);
        wanted = (size_t)vsnprintf(out->chars + out->length, room, format, copy);
        va_end(copy);
        if (wanted >= room) continue;
        out->length += wanted;
        return;
    }
}

void write_text(writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_list(out, format, arguments);
    va_end(arguments);
}
