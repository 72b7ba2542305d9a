/* Taking what is wanted from parsed JSON. */
#include <inttypes.h>
#include <string.h>

#include "io/json.h"

const json json_null = {JSON_NULL};

const json *json_find(const json *parent, const char *key) {
    for (int i = 0; parent && parent->kind == JSON_OBJECT && i < parent->count; i++)
        if (strcmp(parent->items[i].key, key) == 0) return &parent->items[i];
    return NULL;
}

const json *json_expect(lw_scope *s, const char *what, const json *value, json_kind kind) {
    static const char *const names[] = {
        "null",     "true or false", "an integer", "a number that is not a 64-bit integer",
        "a string", "a list",        "an object"};
    static const json empty_string = {JSON_STRING, .text = ""};
    if (!value)
        scope_fail(s, LW_ERROR_VALUE, "the header is corrupt: %s is missing", what);
    else if (value->kind != kind)
        scope_fail(s, LW_ERROR_VALUE, "the header is corrupt: %s must be %s, not %s", what,
                   names[kind], names[value->kind]);
    if (value && scope_ok(s)) return value;
    return kind == JSON_STRING ? &empty_string : &json_null;
}

const json *json_member(lw_scope *s, const json *parent, const char *key, json_kind kind) {
    const json *found = json_find(parent, key);
    if (found && found->kind == kind && scope_ok(s)) return found;
    phrase what = {0};
    phrase_append(&what, "\"%s\"", key);
    if (parent && parent->key) phrase_append(&what, " of \"%s\"", parent->key);
    return json_expect(s, what.chars, found, kind);
}

const char *json_string(lw_scope *s, const char *what, const json *value) {
    return json_expect(s, what, value, JSON_STRING)->text;
}

int64_t json_integer(lw_scope *s, const char *what, const json *value, int64_t low, int64_t high) {
    int64_t number = json_expect(s, what, value, JSON_INTEGER)->integer;
    if (number < low || number > high)
        scope_fail(s, LW_ERROR_VALUE,
                   "the header is corrupt: %s must be from %" PRId64 " to %" PRId64
                   ", not %" PRId64,
                   what, low, high, number);
    return scope_ok(s) ? number : low;
}

const json *json_parse_versioned(lw_scope *s, const char *what, const char *text, int newest) {
    const json *root = json_parse(s, what, text, (int64_t)strlen(text));
    int64_t version = json_integer(s, "a version", json_find(root, "version"), 1, INT64_MAX);
    if (version > newest)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s has version %" PRId64 ", which is newer than the %d that Lanewise %s reads; "
                   "upgrade Lanewise",
                   what, version, newest, LW_VERSION);
    return scope_ok(s) ? root : &json_null;
}
