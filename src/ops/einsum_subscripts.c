#include "ops/einsum_subscripts.h"

#include <string.h>

#include "base/checked.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

typedef struct {
    lw_scope *scope;
    phrase quoted; /* the whole text, cut to a length that suits a message */
    const char *text, *next;
} parser;

/* What stands between two commas, or after the arrow. */
typedef struct {
    subscript letters;
    int ellipsis; /* how many letters come before it; -1 if there is none */
} term;

#define FAIL(p, format, ...)                                                                       \
    scope_fail((p)->scope, LW_ERROR_VALUE, "einsum: in \"%s\", " format, (p)->quoted.chars,        \
               __VA_ARGS__)

phrase label_phrase(int label) {
    phrase text = {0};
    if (label < FIRST_LETTER)
        phrase_append(&text, "axis %d of '...'", label - FIRST_LETTER);
    else
        phrase_append(&text, "label '%c'", alphabet[label - FIRST_LETTER]);
    return text;
}

/* Passes any spaces, and then `token` if it is next. */
static bool accept(parser *p, const char *token) {
    p->next += strspn(p->next, " ");
    bool found = strncmp(p->next, token, strlen(token)) == 0;
    if (found) p->next += strlen(token);
    return found;
}

static term read_term(parser *p) {
    term read = {.ellipsis = -1};
    while (scope_ok(p->scope)) {
        if (accept(p, "...")) {
            if (read.ellipsis >= 0)
                FAIL(p, "a term has a second '...', at position %td; keep one",
                     p->next - p->text - 3);
            read.ellipsis = read.letters.rank;
            continue;
        }
        const char *letter = *p->next ? strchr(alphabet, *p->next) : NULL;
        if (!letter || !rank_check(p->scope, "einsum", read.letters.rank + 1)) break;
        read.letters.labels[read.letters.rank++] = (uint8_t)(FIRST_LETTER + (letter - alphabet));
        p->next++;
    }
    return read;
}

/* The term with `hidden` axes in place of its ellipsis. */
static subscript expand(lw_scope *s, const term *t, int hidden) {
    subscript whole = {0};
    if (!scope_ok(s) || !rank_check(s, "einsum", t->letters.rank + hidden)) return whole;
    for (int i = 0; i <= t->letters.rank; i++) {
        for (int left = i == t->ellipsis ? hidden : 0; left > 0; left--)
            whole.labels[whole.rank++] = (uint8_t)(FIRST_LETTER - left);
        if (i < t->letters.rank) whole.labels[whole.rank++] = t->letters.labels[i];
    }
    return whole;
}

/* Checks the grammar alone, so that a slip in it is not reported as a wrong rank. */
static void check_grammar(parser p, int operand_count) {
    int64_t terms = 0;
    do {
        read_term(&p);
        terms++;
    } while (scope_ok(p.scope) && accept(&p, ","));
    if (accept(&p, "->")) read_term(&p);
    if (*p.next)
        FAIL(&p,
             "the character at position %td is out of place; write letters and '...' for each "
             "operand, with commas between, then '->' and those of the result",
             p.next - p.text);
    if (terms != operand_count)
        FAIL(&p, "the number of terms is %lld, but that of operands is %d; give one for each",
             (long long)terms, operand_count);
}

/* Returns the number of axes that its ellipsis stands for. */
static int read_input(parser *p, int index, const lw_array *operand, subscript *input) {
    term read = read_term(p);
    int hidden = operand->rank - read.letters.rank;
    if (hidden < 0 || (hidden > 0 && read.ellipsis < 0))
        FAIL(p,
             "operand %d has shape %s, but its term names %d axes; give a letter for each axis, "
             "or '...' for those left over",
             index, array_shape_phrase(operand).chars, read.letters.rank);
    *input = expand(p->scope, &read, hidden);
    return hidden;
}

static term read_output(parser *p, const int64_t *uses, int hidden) {
    term read = read_term(p);
    bool seen[LABEL_COUNT] = {0};
    for (int i = 0; i < read.letters.rank; i++) {
        int label = read.letters.labels[i];
        if (seen[label])
            FAIL(p, "the result repeats %s; name each axis once", label_phrase(label).chars);
        if (uses[label] == 0)
            FAIL(p, "the result has %s, which no operand has", label_phrase(label).chars);
        seen[label] = true;
    }
    if (hidden > 0 && read.ellipsis < 0)
        FAIL(p, "'...' stands for %d axes that the result lacks; add it after '->'", hidden);
    return read;
}

static term implicit_output(const int64_t *uses) {
    term implied = {.ellipsis = 0};
    for (int label = FIRST_LETTER; label < LABEL_COUNT; label++)
        if (uses[label] == 1) implied.letters.labels[implied.letters.rank++] = (uint8_t)label;
    return implied;
}

bool subscripts_parse(lw_scope *s, const char *text, int count, lw_array *const *operands,
                      subscript *inputs, subscript *output) {
    parser p = {.scope = s, .text = text, .next = text};
    for (const char *c = text; *c && p.quoted.length < 100; c++)
        phrase_append(&p.quoted, "%c", *c >= ' ' && *c <= '~' ? *c : '?');
    if (text[p.quoted.length]) phrase_append(&p.quoted, " [and more]");
    check_grammar(p, count);

    int64_t uses[LABEL_COUNT] = {0};
    int hidden = 0;
    for (int i = 0; i < count && scope_ok(s); i++, accept(&p, ",")) {
        hidden = (int)larger(hidden, read_input(&p, i, operands[i], &inputs[i]));
        for (int axis = 0; axis < inputs[i].rank; axis++) uses[inputs[i].labels[axis]]++;
    }
    term result = accept(&p, "->") ? read_output(&p, uses, hidden) : implicit_output(uses);
    *output = expand(s, &result, hidden);
    return scope_ok(s);
}
