/* JSON, within limits that a file cannot talk its way past. Text is UTF-8 without U+0000. The only
 * numbers with a value here are 64-bit integers, so store a float's bits. */
#ifndef LANEWISE_IO_JSON_H
#define LANEWISE_IO_JSON_H

#include "io/output.h"

enum { JSON_MAX_BYTES = 100 * 1000 * 1000, JSON_MAX_VALUES = 1 << 23, JSON_MAX_DEPTH = 128 };

typedef enum {
    JSON_NULL,
    JSON_BOOL,
    JSON_INTEGER,
    JSON_OTHER_NUMBER,
    JSON_STRING,
    JSON_LIST,
    JSON_OBJECT
} json_kind;

typedef struct json {
    json_kind kind;
    int count;       /* of a list's items or an object's members; else 0 */
    const char *key; /* NULL unless it is a member */
    union {
        int64_t integer; /* also of a bool */
        const char *text;
        const struct json *items; /* in the order of the text */
    };
} json;

/* Reading. What is returned belongs to the scope. After an error it is a null, 0, false or "", and
 * never NULL, so that reads can be chained. `what` names the text, or the value, in errors. */

extern const json json_null;

/* Whether a text of that size may be parsed, to be asked before it is read. */
bool json_check_size(lw_scope *s, const char *what, uint64_t size);
const json *json_parse(lw_scope *s, const char *what, const char *text, int64_t size);
/* An object whose "version" must be from 1 to `newest`. */
const json *json_parse_versioned(lw_scope *s, const char *what, const char *text, int newest);

/* The first member with that key, or NULL, also if this is no object. It takes linear time. */
const json *json_find(const json *parent, const char *key);
/* A member that must be there, and be of that kind. */
const json *json_member(lw_scope *s, const json *parent, const char *key, json_kind kind);
const json *json_expect(lw_scope *s, const char *what, const json *value, json_kind kind);
const char *json_string(lw_scope *s, const char *what, const json *value);
/* It must lie in [low, high]. After an error it is `low`. */
int64_t json_integer(lw_scope *s, const char *what, const json *value, int64_t low, int64_t high);

/* Writing. Commas and colons see to themselves. What the reader would refuse is an error. */

typedef struct {
    lw_scope *s;
    output text;
    int depth, values;
    bool needs_comma;
} json_writer;

static inline json_writer json_writer_begin(lw_scope *s) { return (json_writer){.s = s}; }
/* Must be called, also after an error. The text belongs to the scope, and is "" on error. */
const char *json_writer_end(json_writer *w);

/* The bracket is one of "[{" and of "]}". */
void json_open(json_writer *w, char bracket);
void json_close(json_writer *w, char bracket);
void json_key(json_writer *w, const char *key);
void json_put_null(json_writer *w);
void json_put_bool(json_writer *w, bool value);
void json_put_integer(json_writer *w, int64_t value);
void json_put_integers(json_writer *w, int count, const int64_t *values); /* a list */
void json_put_string(json_writer *w, const char *text);

#endif
