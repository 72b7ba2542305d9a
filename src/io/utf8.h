/* The encoding of every name and every JSON text. */
#ifndef LANEWISE_IO_UTF8_H
#define LANEWISE_IO_UTF8_H

#include <stdbool.h>
#include <stdint.h>

/* The bytes of the character that begins there, or 0 if none does. Surrogates and overlong forms
 * are not characters. */
int utf8_length(const char *character);
bool is_utf8(const char *text);

/* Writes a code point, and returns the end. */
char *utf8_put(char *destination, uint32_t code);

#endif
