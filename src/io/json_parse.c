/* A recursive descent over a copy of the text, whose strings are decoded in place. */
#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "base/checked.h"
#include "base/memory.h"
#include "io/json.h"
#include "io/utf8.h"

typedef struct {
    object header;
    arena memory;
    json root;
} document;

typedef struct {
    lw_scope *s;
    const char *what;
    char *start, *next, *end; /* a zero stands at the end */
    arena *memory;
    output pending; /* a stack: the items so far of the lists and objects that are open */
    int values;
} parser;

static void expected(parser *p, const char *wanted) {
    scope_fail(p->s, LW_ERROR_VALUE, "%s is corrupt JSON: expected %s at its byte %td%s", p->what,
               wanted, p->next - p->start, p->next == p->end ? ", which is its end" : "");
}

static void skip_space(parser *p) {
    while (*p->next == ' ' || *p->next == '\n' || *p->next == '\r' || *p->next == '\t') p->next++;
}

static bool take(parser *p, const char *word) {
    size_t length = strlen(word);
    if (strncmp(p->next, word, length) != 0) return false;
    p->next += length;
    return true;
}

static bool take_token(parser *p, const char *token) {
    skip_space(p);
    return take(p, token);
}

/* Strings */

static uint32_t parse_code_unit(parser *p) {
    static const char digits[] = "0123456789abcdefABCDEF";
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++, p->next++) {
        const char *found = *p->next ? strchr(digits, *p->next) : NULL;
        if (!found) {
            expected(p, "a hexadecimal digit");
            break;
        }
        uint32_t index = (uint32_t)(found - digits);
        unit = unit << 4 | (index < 16 ? index : index - 6);
    }
    return unit;
}

/* What follows a backslash. */
static uint32_t parse_escape(parser *p) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = *p->next ? strchr(letters, *p->next) : NULL;
    if (letter) {
        p->next++;
        return (uint32_t)meanings[letter - letters];
    }
    if (!take(p, "u")) expected(p, "an escape");
    uint32_t code = parse_code_unit(p);
    if (code >> 10 == 0xD800 >> 10) {
        uint32_t low = take(p, "\\u") ? parse_code_unit(p) : 0;
        if (low >> 10 != 0xDC00 >> 10) expected(p, "the second half of a surrogate pair");
        code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    }
    if (code == 0) scope_fail(p->s, LW_ERROR_VALUE, "%s holds a null character", p->what);
    return code;
}

/* What follows the opening quote. No escape is shorter than its meaning. */
static const char *parse_string(parser *p) {
    char *text = p->next, *decoded = text;
    while (scope_ok(p->s) && *p->next != '"') {
        if ((uint8_t)*p->next < ' ') {
            expected(p, "a closing quote");
        } else if (*p->next != '\\') {
            *decoded++ = *p->next++;
        } else {
            p->next++;
            uint32_t code = parse_escape(p);
            if (scope_ok(p->s)) decoded = utf8_put(decoded, code);
        }
    }
    if (!scope_ok(p->s)) return "";
    *decoded = '\0';
    if (!is_utf8(text)) expected(p, "the end of a string in UTF-8");
    p->next++;
    return text;
}

/* Numbers */

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static void skip_digits(parser *p) {
    if (!is_digit(*p->next)) expected(p, "a digit");
    while (is_digit(*p->next)) p->next++;
}

static json parse_number(parser *p) {
    int sign = take(p, "-") ? -1 : 1;
    const char *digit = p->next;
    if (!take(p, "0")) skip_digits(p);
    int64_t value = 0;
    bool is_integer = true;
    for (; digit < p->next && is_integer; digit++)
        is_integer = checked_multiply(value, 10, &value) &&
                     checked_add(value, (int64_t)sign * (*digit - '0'), &value);
    const char *end_of_whole_part = p->next;
    if (take(p, ".")) skip_digits(p);
    if (take(p, "e") || take(p, "E")) {
        if (!take(p, "+")) take(p, "-");
        skip_digits(p);
    }
    if (!is_integer || p->next != end_of_whole_part) return (json){JSON_OTHER_NUMBER};
    return (json){JSON_INTEGER, .integer = value};
}

/* Values */

static json parse_value(parser *p, int depth);

static const char *parse_key(parser *p) {
    if (!take_token(p, "\"")) expected(p, "a key");
    const char *key = parse_string(p);
    if (!take_token(p, ":")) expected(p, "a colon");
    return key;
}

static json parse_items(parser *p, json_kind kind, const char *closer, int depth) {
    json all = {kind};
    if (depth > JSON_MAX_DEPTH)
        scope_fail(p->s, LW_ERROR_VALUE, "%s nests deeper than the limit of %d levels", p->what,
                   JSON_MAX_DEPTH);
    if (take_token(p, closer)) return all;
    int64_t base = p->pending.position;
    do {
        const char *key = kind == JSON_OBJECT ? parse_key(p) : NULL;
        json item = parse_value(p, depth);
        item.key = key;
        output_write(p->s, &p->pending, &item, sizeof item);
        all.count++;
    } while (scope_ok(p->s) && take_token(p, ","));
    if (!take(p, closer)) expected(p, "a comma or a closing bracket");
    if (scope_ok(p->s))
        all.items = arena_copy(p->s, p->memory, p->pending.bytes + base, all.count, sizeof(json));
    output_seek(p->s, &p->pending, base);
    return all;
}

static json parse_value(parser *p, int depth) {
    if (++p->values > JSON_MAX_VALUES)
        scope_fail(p->s, LW_ERROR_VALUE, "%s has more than the limit of %d values", p->what,
                   JSON_MAX_VALUES);
    if (!scope_ok(p->s)) return (json){JSON_NULL};
    skip_space(p);
    if (*p->next == '-' || is_digit(*p->next)) return parse_number(p);
    if (take(p, "\"")) return (json){JSON_STRING, .text = parse_string(p)};
    if (take(p, "[")) return parse_items(p, JSON_LIST, "]", depth + 1);
    if (take(p, "{")) return parse_items(p, JSON_OBJECT, "}", depth + 1);
    if (take(p, "true")) return (json){JSON_BOOL, .integer = 1};
    if (take(p, "false")) return (json){JSON_BOOL};
    if (!take(p, "null")) expected(p, "a value");
    return (json){JSON_NULL};
}

static void destroy(object *self) {
    arena_destroy(&((document *)self)->memory);
    memory_free(self);
}

bool json_check_size(lw_scope *s, const char *what, uint64_t size) {
    if (size > JSON_MAX_BYTES)
        scope_fail(s, LW_ERROR_VALUE, "%s has %" PRIu64 " bytes, beyond the limit of %d", what,
                   size, JSON_MAX_BYTES);
    return scope_ok(s);
}

const json *json_parse(lw_scope *s, const char *what, const char *text, int64_t size) {
    char *copy = json_check_size(s, what, (uint64_t)size) ? scope_allocate(s, size + 1, 1) : NULL;
    document *parsed = copy ? memory_allocate(s, sizeof *parsed) : NULL;
    if (!parsed) return &json_null;
    object_init(&parsed->header, destroy);
    arena_init(&parsed->memory);
    if (!scope_adopt(s, &parsed->header)) return &json_null;

    if (size > 0) memcpy(copy, text, (size_t)size);
    parser p = {s, what, copy, copy, copy + size, &parsed->memory, output_to_memory()};
    parsed->root = parse_value(&p, 0);
    skip_space(&p);
    if (p.next != p.end) expected(&p, "nothing more");
    memory_free(p.pending.bytes);
    return scope_ok(s) ? &parsed->root : &json_null;
}
