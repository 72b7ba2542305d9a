/* Dimensions and shapes as text, in Python's notation. */
#include <inttypes.h>

#include "shape/expression.h"
#include "shape/shape.h"

static void append_dim(phrase *text, lw_dim d);

static bool is_full(const phrase *text) { return text->length == sizeof text->chars - 1; }

static bool is_division(lw_dim d) {
    return as_kind(d, EXPRESSION_QUOTIENT) || as_kind(d, EXPRESSION_REMAINDER);
}

/* As an operand of *, // or %. */
static void append_factor(phrase *text, lw_dim d) {
    bool bracket = as_kind(d, EXPRESSION_SUM) || as_kind(d, EXPRESSION_PRODUCT) || is_division(d);
    if (bracket) phrase_append(text, "(");
    append_dim(text, d);
    if (bracket) phrase_append(text, ")");
}

static uint64_t magnitude(int64_t x) { return x < 0 ? -(uint64_t)x : (uint64_t)x; }

static void append_sum(phrase *text, const expression *sum) {
    for (int64_t i = 1; i < sum->word_count && !is_full(text); i += 2) {
        int64_t coefficient = sum->words[i + 1];
        if (i > 1) phrase_append(text, coefficient < 0 ? " - " : " + ");
        if (i == 1 && coefficient < 0) phrase_append(text, "-");
        if (magnitude(coefficient) != 1)
            phrase_append(text, "%" PRIu64 "*", magnitude(coefficient));
        if (coefficient != 1 && is_division(sum->words[i]))
            append_factor(text, sum->words[i]);
        else
            append_dim(text, sum->words[i]);
    }
    int64_t constant = sum->words[0];
    if (constant != 0)
        phrase_append(text, " %c %" PRIu64, constant < 0 ? '-' : '+', magnitude(constant));
}

static void append_dim(phrase *text, lw_dim d) {
    if (is_full(text)) return;
    const expression *e = expression_of(d);
    if (!e) {
        phrase_append(text, "%" PRId64, d);
    } else if (e->kind == EXPRESSION_SYMBOL) {
        phrase_append(text, "%s", symbol_name(e));
    } else if (e->kind == EXPRESSION_SUM) {
        append_sum(text, e);
    } else if (e->kind == EXPRESSION_MIN || e->kind == EXPRESSION_MAX) {
        phrase_append(text, e->kind == EXPRESSION_MIN ? "min(" : "max(");
        append_dim(text, e->words[0]);
        phrase_append(text, ", ");
        append_dim(text, e->words[1]);
        phrase_append(text, ")");
    } else {
        const char *sign = e->kind == EXPRESSION_PRODUCT    ? "*"
                           : e->kind == EXPRESSION_QUOTIENT ? "//"
                                                            : "%";
        for (int64_t i = 0; i < e->word_count; i++) {
            if (i > 0) phrase_append(text, "%s", sign);
            append_factor(text, e->words[i]);
        }
    }
}

phrase dim_phrase(lw_dim d) {
    phrase text = {0};
    append_dim(&text, d);
    return text;
}

phrase shape_phrase(int rank, const lw_dim *shape) {
    phrase text = {0};
    phrase_append(&text, "(");
    for (int i = 0; i < rank; i++) {
        if (i > 0) phrase_append(&text, ", ");
        append_dim(&text, shape[i]);
    }
    phrase_append(&text, rank == 1 ? ",)" : ")");
    return text;
}
