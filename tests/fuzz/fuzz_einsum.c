/* The input is the subscripts. The operands are ones, shaped to suit them, so that most of what is
 * well spelled is also computed. */
#include <ctype.h>
#include <string.h>

#include "fuzz.h"
#include "lanewise/lanewise.h"

enum { MOST_OPERANDS = 8, MOST_AXES = 8 };

/* Few letters have a size above 1, which bounds the work. */
static lw_dim size_of(char letter) { return letter >= 'i' && letter <= 'n' ? 2 + letter % 2 : 1; }

static lw_array *operand_for(lw_scope *s, const char *term, size_t length) {
    lw_dim shape[MOST_AXES];
    int rank = 0;
    for (size_t i = 0; i < length && rank < MOST_AXES; i++) {
        if (isalpha((unsigned char)term[i]))
            shape[rank++] = size_of(term[i]);
        else if (strncmp(term + i, "...", 3) == 0)
            shape[rank++] = 2;
    }
    return lw_ones(s, LW_FLOAT64, rank, shape);
}

void fuzz(lw_scope *s, const char *bytes, int64_t size) {
    char *subscripts = scope_allocate(s, size + 1, 1);
    if (!subscripts) return;
    memcpy(subscripts, bytes, (size_t)size);
    lw_array *operands[MOST_OPERANDS];
    int count = 0;
    const char *term = subscripts;
    do {
        size_t length = strcspn(term, ",-");
        operands[count++] = operand_for(s, term, length);
        term += length;
    } while (*term++ == ',' && count < MOST_OPERANDS);

    /* Each element counts its terms, or lies off a diagonal. */
    double largest = 0;
    lw_array *result = lw_einsum(s, subscripts, count, operands);
    lw_array_copy_to(s, lw_max(s, result, LW_ALL_AXES, NULL, false), &largest, sizeof largest);
    insist(!scope_ok(s) || (largest >= 1 && largest == (double)(int64_t)largest),
           "a contraction of ones is a count");
}
