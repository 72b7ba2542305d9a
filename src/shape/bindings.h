/* Values for symbols. */
#ifndef LANEWISE_SHAPE_BINDINGS_H
#define LANEWISE_SHAPE_BINDINGS_H

#include "shape/dim.h"

/* A hash table from symbolic dimensions to dimensions. It begins as {0}, and its first entry makes
 * a counted object that belongs to the scope. */
typedef struct {
    struct dim_table *table;
} dim_bindings;

void dim_bind(lw_scope *s, dim_bindings *bindings, lw_dim symbol, lw_dim value);
bool dim_is_bound(const dim_bindings *bindings, lw_dim symbol);

/* Replaces the symbols that are bound. The table remembers each expression's value, so every symbol
 * of `d` that is ever to be bound must be bound already. */
lw_dim dim_substitute(lw_scope *s, lw_dim d, const dim_bindings *bindings);

/* Calls `visit` on each symbol of `d` that is not yet in `seen`, and enters all its parts there. */
typedef void (*symbol_visitor)(lw_scope *s, lw_dim symbol, void *context);
void visit_symbols(lw_scope *s, lw_dim d, dim_bindings *seen, symbol_visitor visit, void *context);

/* As many of the symbols in some dimensions as a message has room for. */
typedef struct {
    int count;
    lw_dim items[4];
} some_symbols;

some_symbols first_symbols(lw_scope *s, int count, const lw_dim *dims);

/* If `d` is linear in the one symbol that it leaves unbound, returns that symbol, and sets `value`
 * to what makes `d` equal `target`, rounded down. Otherwise returns 0. */
lw_dim dim_solve(lw_scope *s, lw_dim d, lw_dim target, const dim_bindings *bindings, lw_dim *value);
/* A symbol of `d` that is not bound, or 0. */
lw_dim unbound_symbol(lw_scope *s, lw_dim d, const dim_bindings *bindings);

#endif
