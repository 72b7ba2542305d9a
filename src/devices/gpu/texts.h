/* The kernel texts that are embedded in the library, and how a source comes to contain them. */
#ifndef LANEWISE_DEVICES_GPU_TEXTS_H
#define LANEWISE_DEVICES_GPU_TEXTS_H

#include "base/scope.h"

/* The path is from src/. cmake/Embed.cmake writes the table. */
typedef struct {
    const char *path, *chars;
} embedded_text;

extern const embedded_text embedded_texts[];
extern const int embedded_text_count;

/* `outline` with each #include "path" replaced by that text, and each #include <name> dropped. The
 * result belongs to the scope, and is NULL on error.
 *
 * The outline may also say #include "path" as SUFFIX, which makes an instance: every name that the
 * text defines at file scope, macros too, gains _SUFFIX. So a text whose names are fixed can be in
 * one source many times. What was included before is shared, and keeps its names. */
const char *expand_includes(lw_scope *s, const char *outline);

#endif
