#include "shape/bindings.h"

#include <string.h>

#include "base/checked.h"
#include "base/memory.h"
#include "base/scope.h"
#include "shape/terms.h"

/* The table */

typedef struct {
    lw_dim key, value; /* a key of 0 marks a free entry */
} entry;

typedef struct dim_table {
    object header;
    size_t count, capacity; /* a power of two, at least twice the count */
    entry *entries;
    entry first_entries[16];
} dim_table;

static void destroy(object *self) {
    dim_table *table = (dim_table *)self;
    if (table->entries != table->first_entries) memory_free(table->entries);
    memory_free(table);
}

static dim_table *table_new(lw_scope *s) {
    dim_table *table = memory_allocate(s, sizeof *table);
    if (!table) return NULL;
    *table =
        (dim_table){.capacity = COUNT_OF(table->first_entries), .entries = table->first_entries};
    object_init(&table->header, destroy);
    return scope_adopt(s, &table->header) ? table : NULL;
}

/* The key's entry, or the free one where it belongs. */
static entry *find(const dim_table *table, lw_dim key) {
    for (size_t i = (uint64_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32;; i++) {
        entry *e = &table->entries[i & (table->capacity - 1)];
        if (e->key == key || e->key == 0) return e;
    }
}

static bool grow(lw_scope *s, dim_table *table) {
    size_t old_capacity = table->capacity, bytes = 2 * old_capacity * sizeof(entry);
    entry *old = table->entries, *grown = memory_allocate(s, (int64_t)bytes);
    if (!grown) return false;
    table->entries = memset(grown, 0, bytes);
    table->capacity *= 2;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].key) *find(table, old[i].key) = old[i];
    if (old != table->first_entries) memory_free(old);
    return true;
}

static void store(lw_scope *s, dim_table *table, lw_dim key, lw_dim value) {
    if (!table || !scope_ok(s) || (2 * table->count == table->capacity && !grow(s, table))) return;
    entry *e = find(table, key);
    table->count += e->key == 0;
    *e = (entry){key, value};
}

void dim_bind(lw_scope *s, dim_bindings *bindings, lw_dim symbol, lw_dim value) {
    if (!bindings->table) bindings->table = table_new(s);
    store(s, bindings->table, symbol, value);
}

bool dim_is_bound(const dim_bindings *bindings, lw_dim symbol) {
    return bindings->table && find(bindings->table, symbol)->key != 0;
}

/* Substitution */

static lw_dim substitute_in_sum(lw_scope *s, const expression *sum, const dim_bindings *bindings) {
    size_t mark = lw_scope_mark(s);
    lw_dim constant = sum->words[0], *symbolic = NULL;
    int64_t count = 0;
    for (int64_t i = 1; i < sum->word_count && scope_ok(s); i += 2) {
        lw_dim part =
            dim_multiply(s, dim_substitute(s, sum->words[i], bindings), sum->words[i + 1]);
        if (!dim_is_symbolic(part)) {
            constant = dim_add(s, constant, part);
            continue;
        }
        if (!symbolic) symbolic = scope_allocate(s, sum->word_count / 2 + 1, sizeof *symbolic);
        if (symbolic) symbolic[count++] = part;
    }
    if (!symbolic) return constant;
    symbolic[count++] = constant;
    lw_dim result = dim_sum(s, count, symbolic);
    lw_scope_rewind(s, mark, NULL, 0);
    return result;
}

static lw_dim substitute_in_operands(lw_scope *s, const expression *e,
                                     const dim_bindings *bindings) {
    static lw_dim (*const operations[])(lw_scope *, lw_dim,
                                        lw_dim) = {[EXPRESSION_PRODUCT] = dim_multiply,
                                                   [EXPRESSION_QUOTIENT] = dim_divide,
                                                   [EXPRESSION_REMAINDER] = dim_remainder,
                                                   [EXPRESSION_MIN] = dim_min,
                                                   [EXPRESSION_MAX] = dim_max};
    bool divides = e->kind == EXPRESSION_QUOTIENT || e->kind == EXPRESSION_REMAINDER;
    lw_dim result = dim_substitute(s, e->words[0], bindings);
    for (int64_t i = 1; i < e->word_count; i++) {
        lw_dim operand = dim_substitute(s, e->words[i], bindings);
        if (divides && dim_bounds(operand).high <= 0)
            scope_fail(s, LW_ERROR_VALUE,
                       "a size is divided by %s, which must be positive but is %s",
                       dim_phrase(e->words[i]).chars, dim_phrase(operand).chars);
        result = operations[e->kind](s, result, operand);
    }
    return result;
}

lw_dim dim_substitute(lw_scope *s, lw_dim d, const dim_bindings *bindings) {
    if (!dim_is_symbolic(d) || !bindings->table || !scope_ok(s)) return scope_ok(s) ? d : 0;
    const entry *known = find(bindings->table, d);
    if (known->key) return known->value;
    const expression *e = expression_of(d);
    if (!e || e->kind == EXPRESSION_SYMBOL) return d;
    lw_dim result = e->kind == EXPRESSION_SUM ? substitute_in_sum(s, e, bindings)
                                              : substitute_in_operands(s, e, bindings);
    store(s, bindings->table, d, result);
    return result;
}

/* Finding symbols */

void visit_symbols(lw_scope *s, lw_dim d, dim_bindings *seen, symbol_visitor visit, void *context) {
    const expression *e = expression_of(d);
    if (!e || !scope_ok(s) || dim_is_bound(seen, d)) return;
    dim_bind(s, seen, d, d);
    if (e->kind == EXPRESSION_SYMBOL)
        visit(s, d, context);
    else
        for (int64_t i = 0; i < e->word_count; i++)
            visit_symbols(s, e->words[i], seen, visit, context);
}

static void note_symbol(lw_scope *s, lw_dim symbol, void *context) {
    (void)s;
    some_symbols *found = context;
    if (found->count < COUNT_OF(found->items)) found->items[found->count++] = symbol;
}

some_symbols first_symbols(lw_scope *s, int count, const lw_dim *dims) {
    some_symbols found = {0};
    dim_bindings seen = {0};
    size_t mark = lw_scope_mark(s);
    for (int i = 0; i < count; i++) visit_symbols(s, dims[i], &seen, note_symbol, &found);
    lw_scope_rewind(s, mark, NULL, 0);
    return found;
}

typedef struct {
    const dim_bindings *bindings;
    lw_dim found;
} search;

static void note_unbound(lw_scope *s, lw_dim symbol, void *context) {
    (void)s;
    search *so_far = context;
    if (!so_far->found && !dim_is_bound(so_far->bindings, symbol)) so_far->found = symbol;
}

lw_dim unbound_symbol(lw_scope *s, lw_dim d, const dim_bindings *bindings) {
    if (!dim_is_symbolic(d) || dim_is_bound(bindings, d)) return 0;
    if (dim_is_symbol(d)) return d;
    search so_far = {bindings};
    size_t mark = lw_scope_mark(s);
    visit_symbols(s, d, &(dim_bindings){0}, note_unbound, &so_far);
    lw_scope_rewind(s, mark, NULL, 0);
    return so_far.found;
}

/* Solving */

lw_dim dim_solve(lw_scope *s, lw_dim d, lw_dim target, const dim_bindings *bindings,
                 lw_dim *value) {
    lw_dim unknown = unbound_symbol(s, d, bindings), slope = 0;
    for (int64_t i = 0, count = term_count(d); unknown && i < count; i++) {
        term t = term_at(d, i);
        lw_dim cofactor = divide_monomials(s, t.monomial, unknown),
               known = cofactor ? cofactor : t.monomial;
        if (unbound_symbol(s, known, bindings)) return 0;
        lw_dim part = dim_multiply(s, dim_substitute(s, known, bindings), t.coefficient);
        if (cofactor)
            slope = dim_add(s, slope, part);
        else
            target = dim_subtract(s, target, part);
    }
    if (slope == 0) return 0;
    *value = dim_divide(s, target, slope);
    return unknown;
}
