#include "io/program/sizes.h"

#include <inttypes.h>

#include "base/checked.h"
#include "io/program/format.h"
#include "lanewise/symbolic.h"
#include "shape/terms.h"

static const struct {
    const char *name;
    lw_dim (*combine)(lw_scope *s, lw_dim a, lw_dim b);
} operations[] = {[EXPRESSION_SYMBOL] = {"symbol"},
                  [EXPRESSION_SUM] = {"sum"},
                  [EXPRESSION_PRODUCT] = {"product", dim_multiply},
                  [EXPRESSION_QUOTIENT] = {"quotient", dim_divide},
                  [EXPRESSION_REMAINDER] = {"remainder", dim_remainder},
                  [EXPRESSION_MIN] = {"min", dim_min},
                  [EXPRESSION_MAX] = {"max", dim_max}};

/* Writing */

size_writer size_writer_begin(lw_scope *s) {
    size_writer table = {json_writer_begin(s)};
    json_open(&table.text, '[');
    return table;
}

const char *size_writer_end(size_writer *table) {
    json_close(&table->text, ']');
    return json_writer_end(&table->text);
}

/* A symbol that the library made has a # and a running number in its name. That number says how
 * much this process has traced, and so is left out. */
static void put_symbol(json_writer *out, const expression *symbol) {
    if (strchr(symbol_name(symbol), '#'))
        json_put_null(out);
    else
        json_put_string(out, symbol_name(symbol));
    json_put_integer(out, symbol->range.low);
    if (symbol->range.high == INT64_MAX)
        json_put_null(out);
    else
        json_put_integer(out, symbol->range.high);
}

/* A sum's operands are its terms, and one that has a single term is saved as a product. */
static dim_list operands_of_entry(lw_scope *s, lw_dim size, expression_kind *kind) {
    const expression *e = expression_of(size);
    *kind = e->kind;
    if (e->kind == EXPRESSION_SYMBOL) return (dim_list){0};
    if (e->kind != EXPRESSION_SUM) return (dim_list){(int)e->word_count, e->words};
    if (e->word_count == 3 && e->words[0] == 0) {
        *kind = EXPRESSION_PRODUCT;
        return (dim_list){2, e->words + 1};
    }
    lw_dim *terms = scope_allocate(s, term_count(size), sizeof *terms);
    int count = 0;
    for (int64_t i = 0; terms && i < term_count(size); i++) {
        term t = term_at(size, i);
        if (t.coefficient != 0) terms[count++] = dim_multiply(s, t.monomial, t.coefficient);
    }
    return (dim_list){count, terms};
}

static void enter(size_writer *table, lw_dim size) {
    lw_scope *s = table->text.s;
    if (!scope_ok(s) || !expression_of(size) || dim_is_bound(&table->positions, size)) return;
    expression_kind kind;
    dim_list operands = operands_of_entry(s, size, &kind);
    for (int i = 0; i < operands.count; i++) enter(table, operands.items[i]);
    json_open(&table->text, '[');
    json_put_string(&table->text, operations[kind].name);
    if (kind == EXPRESSION_SYMBOL) put_symbol(&table->text, expression_of(size));
    for (int i = 0; i < operands.count; i++) put_size(table, &table->text, operands.items[i]);
    json_close(&table->text, ']');
    dim_bind(s, &table->positions, size, table->count++);
}

void put_size(size_writer *table, json_writer *out, lw_dim size) {
    if (!dim_is_symbolic(size)) {
        json_put_integer(out, size);
        return;
    }
    enter(table, size);
    json_open(out, '{');
    json_key(out, "size");
    json_put_integer(out, dim_substitute(out->s, size, &table->positions));
    json_close(out, '}');
}

void put_sizes(size_writer *table, json_writer *out, dim_list sizes) {
    json_open(out, '[');
    for (int i = 0; i < sizes.count; i++) put_size(table, out, sizes.items[i]);
    json_close(out, ']');
}

/* Reading */

int64_t read_plain_integer(lw_scope *s, const char *what, const json *number) {
    int64_t integer = json_integer(s, what, number, -INT64_MAX, INT64_MAX);
    if (dim_is_symbolic(integer))
        scope_fail(s, LW_ERROR_VALUE, "%s cannot be %" PRId64, what, integer);
    return scope_ok(s) ? integer : 0;
}

lw_dim read_saved_size(lw_scope *s, dim_list table, const json *size) {
    if (size->kind != JSON_OBJECT) return read_plain_integer(s, "a size", size);
    int64_t position = json_integer(s, "the entry that a size names",
                                    json_member(s, size, "size", JSON_INTEGER), 0, table.count - 1);
    return scope_ok(s) ? table.items[position] : 0;
}

static dim_list read_each(lw_scope *s, dim_list table, int count, const json *sizes) {
    lw_dim *items = scope_allocate(s, count, sizeof *items);
    for (int i = 0; items && i < count; i++) items[i] = read_saved_size(s, table, &sizes[i]);
    return (dim_list){scope_ok(s) ? count : 0, items};
}

dim_list read_saved_sizes(lw_scope *s, dim_list table, const json *sizes) {
    sizes = json_expect(s, "a list of sizes", sizes, JSON_LIST);
    return read_each(s, table, sizes->count, sizes->items);
}

/* From its name, its minimum and its maximum. */
static lw_dim read_symbol(lw_scope *s, const json *parts, int position) {
    dim_range range = {json_integer(s, "a size's minimum", &parts[1], 0, INT64_MAX), INT64_MAX};
    if (parts[2].kind != JSON_NULL)
        range.high = json_integer(s, "a size's maximum", &parts[2], range.low, INT64_MAX);
    if (parts[0].kind != JSON_NULL)
        return lw_dim_new(s, json_string(s, "a size's name", parts), range.low, range.high);
    phrase name = {0};
    phrase_append(&name, "size#%d", position);
    return dim_symbol(s, name.chars, range);
}

/* A few short entries can square one another, so the terms that they make are counted. */
static bool spend(lw_scope *s, int64_t *spent, int64_t terms) {
    *spent = saturating_add(*spent, terms);
    if (*spent > MOST_SIZE_TERMS)
        scope_fail(s, LW_ERROR_VALUE, "the sizes have more than %d terms in all", MOST_SIZE_TERMS);
    return scope_ok(s);
}

static lw_dim read_entry(lw_scope *s, dim_list earlier, const json *entry, int64_t *spent) {
    entry = json_expect(s, "an entry of the sizes", entry, JSON_LIST);
    const char *name = entry->count > 1 ? json_string(s, "a kind of size", entry->items) : "";
    int kind = 0;
    while (kind < COUNT_OF(operations) && strcmp(operations[kind].name, name) != 0) kind++;
    bool is_symbol = kind == EXPRESSION_SYMBOL;
    if (kind == COUNT_OF(operations) || (is_symbol && entry->count != 4)) {
        scope_fail(s, LW_ERROR_VALUE, "entry %d of the sizes is no symbol and no operation",
                   earlier.count);
        return 0;
    }
    if (is_symbol) return read_symbol(s, entry->items + 1, earlier.count);

    dim_list operands = read_each(s, earlier, entry->count - 1, entry->items + 1);
    for (int i = 0; i < operands.count; i++) spend(s, spent, term_count(operands.items[i]));
    if (!scope_ok(s)) return 0;
    if (kind == EXPRESSION_SUM) return dim_sum(s, operands.count, operands.items);
    lw_dim size = operands.items[0];
    for (int i = 1; i < operands.count; i++)
        if (spend(s, spent, term_count(size) * term_count(operands.items[i])))
            size = operations[kind].combine(s, size, operands.items[i]);
    return size;
}

dim_list read_size_table(lw_scope *s, const char *text) {
    const json *entries = json_parse(s, "the table of sizes", text, (int64_t)strlen(text));
    entries = json_expect(s, "the table of sizes", entries, JSON_LIST);
    lw_dim *sizes = scope_allocate(s, entries->count, sizeof *sizes);
    size_t mark = lw_scope_mark(s);
    int64_t spent = 0;
    for (int i = 0; i < entries->count && scope_continues(s); i++) {
        sizes[i] = read_entry(s, (dim_list){i, sizes}, &entries->items[i], &spent);
        lw_scope_rewind(s, mark, NULL, 0);
        scope_poll(s);
    }
    return (dim_list){scope_ok(s) ? entries->count : 0, sizes};
}
