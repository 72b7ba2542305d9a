/* The encoding of every name and every JSON text. */
#ifndef LANEWISE_IO_UTF8_H
#define LANEWISE_IO_UTF8_H

#include <stdbool.h>
#include <stdint.h>

/* Surrogates and overlong forms are not. */
bool is_utf8(const char *text);

/* Writes a code point, and returns the end. */
char *utf8_put(char *destination, uint32_t code);

#endif
