#include <inttypes.h>

#include "base/checked.h"
#include "base/memory.h"
#include "base/warning.h"
#include "io/bytes.h"
#include "io/npy.h"

enum { MAGIC_BYTES = sizeof NPY_MAGIC - 1, NEWEST_VERSION = 3, LARGEST_HEADER = 1 << 20 };

#define PICKLED "it holds Python objects, which are pickled, and unpickling could run any code"

/* The dict. Python 2 put an L after a long integer, and a u before a Unicode string. */

typedef struct {
    lw_scope *s;
    const char *start;
    char *next;
} parser;

static bool take(parser *p, const char *token) {
    p->next += strspn(p->next, " \t\r\n");
    if (!scope_ok(p->s) || strncmp(p->next, token, strlen(token)) != 0) return false;
    p->next += strlen(token);
    return true;
}

static void expected(parser *p, const char *wanted) {
    scope_fail(p->s, LW_ERROR_VALUE, "the header is corrupt: expected %s at its byte %td", wanted,
               p->next - p->start);
}

static void require_token(parser *p, const char *token) {
    if (!take(p, token)) expected(p, (char[]){'"', *token, '"', '\0'});
}

static const char *parse_string(parser *p) {
    take(p, "u");
    char *end = take(p, "'") || take(p, "\"") ? strchr(p->next, p->next[-1]) : NULL;
    if (!end) {
        expected(p, "a string");
        return "";
    }
    const char *text = p->next;
    *end = '\0';
    p->next = end + 1;
    return text;
}

static int64_t parse_digits(const char *digits, size_t count) {
    int64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = saturating_add(saturating_multiply(value, 10), digits[i] - '0');
    return value;
}

static size_t count_digits(const char *text) { return strspn(text, "0123456789"); }

static int parse_shape(parser *p, int64_t *shape) {
    int rank = 0;
    require_token(p, "(");
    while (!take(p, ")") && rank_check(p->s, "the header", rank + 1)) {
        size_t count = count_digits(p->next);
        if (count == 0) expected(p, "a size");
        shape[rank] = parse_digits(p->next, count);
        if (shape[rank++] == INT64_MAX) expected(p, "a size that can be addressed");
        p->next += count;
        take(p, "L");
        if (!take(p, ",") && *p->next != ')') expected(p, "a comma");
    }
    return rank;
}

static const char *why_unreadable(char letter, int64_t size) {
    if (letter == 'S' || letter == 'U' || letter == 'a') return "it is text, and not numbers";
    if (letter == 'M' || letter == 'm') return "save its dates or durations as int64";
    if ((letter == 'f' && size > 8) || (letter == 'c' && size > 16))
        return "long double differs between machines, so save it as float64 or complex128";
    return "save it as one of NumPy's own number types";
}

static void parse_dtype(parser *p, stored_array *stored) {
    if (take(p, "["))
        scope_fail(p->s, LW_ERROR_VALUE, "%s",
                   strstr(p->next, "'|O") ? PICKLED
                                          : "it has a structured dtype; save each field by itself");
    const char *name = parse_string(p), *kind = name + (*name && strchr("<>|=", *name));
    if (*kind == 'O') scope_fail(p->s, LW_ERROR_VALUE, PICKLED);
    if (!scope_ok(p->s)) return;
    size_t digits = *kind ? count_digits(kind + 1) : 0;
    int64_t size = digits > 0 && !kind[1 + digits] ? parse_digits(kind + 1, digits) : 0;
    bool is_raw_bytes = *kind == 'V' && *name != '<' && *name != '>'; /* bfloat16 has an order */
    for (int dtype = 0; dtype < DTYPE_COUNT && !is_raw_bytes; dtype++) {
        if (npy_letter((lw_dtype)dtype) != *kind || dtypes[dtype].size != size) continue;
        stored->dtype = (lw_dtype)dtype;
        stored->is_byte_swapped = *name == '>' && size > 1;
        return;
    }
    scope_fail(p->s, LW_ERROR_VALUE, "Lanewise lacks the dtype '%.20s': %s", name,
               why_unreadable(*kind, size));
}

static void parse_dict(parser *p, stored_array *stored, int64_t *shape) {
    bool has_dtype = false, has_order = false, has_shape = false;
    require_token(p, "{");
    while (!take(p, "}") && scope_ok(p->s)) {
        const char *key = parse_string(p);
        require_token(p, ":");
        if (strcmp(key, "descr") == 0) {
            parse_dtype(p, stored);
            has_dtype = true;
        } else if (strcmp(key, "fortran_order") == 0) {
            stored->is_column_major = take(p, "True");
            if (!stored->is_column_major && !take(p, "False")) expected(p, "True or False");
            has_order = true;
        } else if (strcmp(key, "shape") == 0) {
            stored->rank = parse_shape(p, shape);
            has_shape = true;
        } else {
            scope_fail(p->s, LW_ERROR_VALUE, "the header is corrupt: it has the key '%.40s'", key);
        }
        if (!take(p, ",") && *p->next != '}') expected(p, "a comma");
    }
    if (!has_dtype || !has_order || !has_shape)
        scope_fail(
            p->s, LW_ERROR_VALUE, "the header is corrupt: it lacks '%s'",
            (const char *[]){"descr", "fortran_order", "shape"}[has_dtype ? 1 + has_order : 0]);
}

/* What comes before the dict. Returns its length, or 0 on error. */
static int64_t read_prefix(lw_scope *s, stream *bytes) {
    uint8_t start[MAGIC_BYTES + 2];
    if (!stream_read(s, bytes, "the header", sizeof start, start)) return 0;
    int major = start[MAGIC_BYTES], minor = start[MAGIC_BYTES + 1];
    if (memcmp(start, NPY_MAGIC, MAGIC_BYTES) != 0 || major == 0)
        scope_fail(s, LW_ERROR_VALUE, "it is corrupt: it does not begin as a .npy file does");
    if (major > NEWEST_VERSION || minor != 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "it has version %d.%d of the .npy format, which is newer than the 1.0, 2.0 and "
                   "3.0 that Lanewise %s reads",
                   major, minor, LW_VERSION);
    uint32_t length = 0;
    stream_read(s, bytes, "the header", major == 1 ? 2 : 4, &length);
    if (length > LARGEST_HEADER)
        scope_fail(s, LW_ERROR_VALUE, "the header has %" PRIu32 " bytes, beyond the limit of %d",
                   length, LARGEST_HEADER);
    return stream_holds(s, bytes, "the header", length) ? length : 0;
}

stored_array npy_read_header(lw_scope *s, stream *bytes, int64_t *shape) {
    stored_array stored = {"", .shape = shape, .member = bytes->member};
    int64_t length = read_prefix(s, bytes);
    char *text = memory_allocate(s, length + 1);
    if (text && stream_read(s, bytes, "the header", length, text)) {
        text[length] = '\0';
        parser p = {s, text, text};
        parse_dict(&p, &stored, shape);
        if (take(&p, "") && p.next != text + length) expected(&p, "nothing more");
    }
    memory_free(text);
    stored.offset = bytes->position;
    if (scope_ok(s) && stored_array_measure(s, &stored))
        stream_holds(s, bytes, "the data", stored.size);
    return stored;
}

/* NumPy can save several arrays to one open file. Anything else means that the shape is wrong. */
static void check_rest(lw_scope *s, const input *source, int64_t end) {
    char next[MAGIC_BYTES];
    if (!scope_ok(s) || end == source->size) return;
    if (source->size - end > MAGIC_BYTES &&
        input_read(s, source, "the rest", end, MAGIC_BYTES, next) &&
        memcmp(next, NPY_MAGIC, MAGIC_BYTES) == 0)
        issue_warning(LW_WARNING_RUNTIME, "%s holds several arrays, and only the first is read",
                      source->path);
    else
        scope_fail(s, LW_ERROR_VALUE, "the file is corrupt: %" PRId64 " bytes follow its data",
                   source->size - end);
}

catalog npy_read(lw_scope *s, input *source) {
    catalog c = {source, FORMAT_NPY, 1, .arrays = scope_allocate(s, 1, sizeof(stored_array))};
    int64_t *shape = scope_allocate(s, LW_MAX_RANK, sizeof *shape);
    if (!c.arrays || !shape) return (catalog){0};
    stream bytes = stream_open(s, source, NULL);
    c.arrays[0] = npy_read_header(s, &bytes, shape);
    if (scope_ok(s)) check_rest(s, source, c.arrays[0].offset + c.arrays[0].size);
    catalog_index(s, &c);
    return c;
}
