#include "devices/gpu/texts.h"

#include <string.h>

#include "devices/gpu/rename.h"

typedef struct {
    writer *out;
    bool *is_present; /* for each text: whether the compiler is sure to have read it */
} expansion;

static int find_text(const char *path, size_t length) {
    for (int i = 0; i < embedded_text_count; i++)
        if (!strncmp(embedded_texts[i].path, path, length) && !embedded_texts[i].path[length])
            return i;
    return -1;
}

static void expand(expansion e, const char *text);

/* A text that is not embedded can only be meant for the CPU, in a branch that is not taken. */
static void include(expansion e, const char *path, size_t length) {
    int found = find_text(path, length);
    if (found < 0) {
        write_text(e.out, "#error %.*s is not embedded\n", (int)length, path);
    } else if (!e.is_present[found]) {
        e.is_present[found] = true;
        expand(e, embedded_texts[found].chars);
    }
}

/* For text that a compiler may skip or that is renamed, and so cannot be relied on afterwards. */
static expansion aside(expansion e) {
    bool *copy = scope_allocate(e.out->scope, embedded_text_count, sizeof(bool));
    if (copy) e.is_present = memcpy(copy, e.is_present, (size_t)embedded_text_count * sizeof(bool));
    return e;
}

static void instantiate(expansion e, const char *path, size_t length, const char *suffix) {
    writer text = {e.out->scope};
    include((expansion){&text, aside(e).is_present}, path, length);
    if (text.chars) write_renamed(e.out, text.chars, suffix, strcspn(suffix, "\n"));
}

/* The formatter indents a directive exactly when it is within a conditional other than a guard. */
static void expand_line(expansion e, const char *line, size_t length) {
    size_t indent = *line == '#' ? strspn(line + 1, " ") : 0;
    const char *directive = line + 1 + indent;
    if (*line != '#' || strncmp(directive, "include ", strlen("include ")) != 0) {
        write_chars(e.out, line, length);
        return;
    }
    const char *path = directive + strlen("include \"");
    if (path[-1] == '<') return;
    size_t path_length = strcspn(path, "\"");
    if (strncmp(path + path_length, "\" as ", strlen("\" as ")) == 0)
        instantiate(e, path, path_length, path + path_length + strlen("\" as "));
    else
        include(indent ? aside(e) : e, path, path_length);
}

static void expand(expansion e, const char *text) {
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        expand_line(e, text, length);
    }
}

const char *expand_includes(lw_scope *s, const char *outline) {
    writer whole = {s};
    bool *is_present = scope_allocate(s, embedded_text_count, sizeof(bool));
    if (is_present) expand((expansion){&whole, is_present}, outline);
    write_chars(&whole, "", 0);
    return scope_ok(s) ? whole.chars : NULL;
}
