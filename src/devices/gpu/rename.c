#include "devices/gpu/rename.h"

#include <string.h>

#include "base/hash_table.h"

/* A name or a number, a comment, or any other one character. */
typedef struct {
    const char *chars;
    size_t length;
} token;

static bool is_letter(char c) {
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
static bool is_in_word(char c) { return is_letter(c) || (c >= '0' && c <= '9'); }

static token token_at(const char *text) {
    const char *comment_end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
    if (comment_end) return (token){text, (size_t)(comment_end + 2 - text)};
    size_t length = *text != '\0';
    while (is_in_word(*text) && is_in_word(text[length])) length++;
    return (token){text, length};
}

static token after(token t) { return token_at(t.chars + t.length); }

static token word_after(token t) {
    return token_at(t.chars + t.length + strspn(t.chars + t.length, " "));
}

static bool spells(const void *text, const void *key) {
    token found = token_at(text), wanted = *(const token *)key;
    return found.length == wanted.length && !memcmp(found.chars, wanted.chars, found.length);
}

/* Where it is first defined, or NULL. */
static const char *find_name(const hash_table *names, token name) {
    return hash_table_find(names, hash_bytes(0, name.chars, name.length), spells, &name);
}

static void add_name(lw_scope *s, hash_table *names, token name) {
    if (!find_name(names, name))
        hash_table_add(s, names, hash_bytes(0, name.chars, name.length), (void *)name.chars);
}

static bool ends_directive(token t) {
    return !t.length || (*t.chars == '\n' && t.chars[-1] != '\\');
}

/* Returns the last token of the directive. */
static token scan_directive(lw_scope *s, hash_table *names, token hash) {
    token t = word_after(hash);
    if (spells("define", &t)) add_name(s, names, word_after(t));
    while (!ends_directive(t)) t = after(t);
    return t;
}

/* An enumeration may be made from a macro that lists X(enumerator, ...). */
static void add_listed_names(lw_scope *s, hash_table *names, token macro) {
    const char *definition = find_name(names, macro);
    for (token t = token_at(definition ? definition : ""); !ends_directive(t); t = after(t))
        if (strncmp(t.chars, "X(", 2) == 0) add_name(s, names, token_at(t.chars + 2));
}

/* Outside all brackets, what is defined comes before ( or ; and an enumerator after { , or ). A
 * name in capitals before ( is the use of a macro, and no function that it defines is seen. */
static void find_names(lw_scope *s, hash_table *names, const char *text) {
    int depth = 0;
    bool in_enum = false, enumerator_is_next = false;
    for (token t = token_at(text); t.length; t = after(t)) {
        char c = *t.chars, next = t.chars[t.length];
        if (c == '#') {
            t = scan_directive(s, names, t);
        } else if (is_letter(c)) {
            bool is_declared = depth == 0 && (next == ';' || (next == '(' && c >= 'a'));
            if (enumerator_is_next && next == '(') add_listed_names(s, names, t);
            if (is_declared || enumerator_is_next) add_name(s, names, t);
            in_enum |= depth == 0 && spells("enum", &t);
            enumerator_is_next = false;
        } else {
            depth += (c == '(' || c == '{') - (c == ')' || c == '}');
            enumerator_is_next |= in_enum && depth == 1 && strchr("{,)", c);
            if (c == '}') in_enum = enumerator_is_next = false;
        }
    }
}

void write_renamed(writer *out, const char *text, const char *suffix, size_t suffix_length) {
    hash_table names = {0};
    find_names(out->scope, &names, text);
    for (token t = token_at(text); t.length; t = after(t)) {
        write_chars(out, t.chars, t.length);
        if (is_letter(*t.chars) && find_name(&names, t))
            write_text(out, "_%.*s", (int)suffix_length, suffix);
    }
    hash_table_destroy(&names);
}
