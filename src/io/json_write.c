#include <inttypes.h>
#include <string.h>

#include "io/json.h"
#include "io/utf8.h"

static void put(json_writer *w, const char *text) {
    output_write(w->s, &w->text, text, (int64_t)strlen(text));
}

static void put_value(json_writer *w, const char *text) {
    if (w->values == JSON_MAX_VALUES)
        scope_fail(w->s, LW_ERROR_VALUE, "the header would have more than the limit of %d values",
                   JSON_MAX_VALUES);
    else
        w->values++;
    if (w->needs_comma) put(w, ",");
    put(w, text);
    w->needs_comma = true;
}

const char *json_writer_end(json_writer *w) {
    json_check_size(w->s, "the header", (uint64_t)w->text.size);
    const char *text = output_take(w->s, &w->text, NULL);
    return text ? text : "";
}

void json_open(json_writer *w, char bracket) {
    if (++w->depth > JSON_MAX_DEPTH)
        scope_fail(w->s, LW_ERROR_VALUE, "the header would nest deeper than the limit of %d levels",
                   JSON_MAX_DEPTH);
    put_value(w, (char[]){bracket, '\0'});
    w->needs_comma = false;
}

void json_close(json_writer *w, char bracket) {
    w->depth--;
    put(w, (char[]){bracket, '\0'});
    w->needs_comma = true;
}

void json_key(json_writer *w, const char *key) {
    json_put_string(w, key);
    put(w, ":");
    w->values--;
    w->needs_comma = false;
}

void json_put_null(json_writer *w) { put_value(w, "null"); }
void json_put_bool(json_writer *w, bool value) { put_value(w, value ? "true" : "false"); }

void json_put_integer(json_writer *w, int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    put_value(w, digits);
}

void json_put_integers(json_writer *w, int count, const int64_t *values) {
    json_open(w, '[');
    for (int i = 0; i < count; i++) json_put_integer(w, values[i]);
    json_close(w, ']');
}

void json_put_string(json_writer *w, const char *text) {
    if (!is_utf8(text)) scope_fail(w->s, LW_ERROR_VALUE, "\"%.100s\" is not UTF-8", text);
    put_value(w, "\"");
    while (*text) {
        int64_t plain = 0;
        while ((uint8_t)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\') plain++;
        output_write(w->s, &w->text, text, plain);
        text += plain;
        if (!*text) break;
        char escape[8] = {'\\', *text};
        if ((uint8_t)*text < ' ') snprintf(escape, sizeof escape, "\\u%04x", (uint8_t)*text);
        put(w, escape);
        text++;
    }
    put(w, "\"");
}
