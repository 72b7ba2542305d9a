/* The pass itself. */
#include <float.h>
#include <math.h>

#include "base/hash_table.h"
#include "graph/evaluate.h"
#include "ops/ops.h"
#include "transforms/autocast.h"

typedef struct known_copy {
    lw_array *original, *copy; /* it holds both */
    struct known_copy *next;
} known_copy;

struct caster {
    lw_dtype dtype;
    const bool *is_rounded; /* by value number */
    hash_table copies;      /* by array, since a graph may capture one as several values */
    known_copy *newest;
    arena memory;
};

lw_dtype caster_dtype(const caster *c) { return c->dtype; }

lw_array *recast(lw_scope *s, lw_array *x, lw_dtype dtype) {
    bool changes = x->dtype != dtype && is_castable(x->dtype) && is_castable(dtype);
    return changes ? lw_astype(s, x, dtype) : x;
}

/* Rounded copies */

static uint64_t hash_of(const lw_array *x) { return hash_word(0, (uintptr_t)x); }
static bool is_copy_of(const void *known, const void *x) {
    return ((const known_copy *)known)->original == x;
}

static void remember_copy(lw_scope *s, caster *c, lw_array *original, lw_array *copy) {
    known_copy *added = arena_allocate(s, &c->memory, 1, sizeof *added);
    if (!added) return;
    lw_retain(original);
    lw_retain(copy);
    *added = (known_copy){original, copy, c->newest};
    c->newest = added;
    hash_table_add(s, &c->copies, hash_of(original), added);
}

lw_array *rounded_copy(lw_scope *s, caster *c, lw_array *x) {
    const known_copy *known = hash_table_find(&c->copies, hash_of(x), is_copy_of, x);
    if (known) return known->copy;
    lw_array *copy = recast(s, recast(s, x, c->dtype), LW_FLOAT32);
    remember_copy(s, c, x, copy);
    return copy;
}

static precision_class class_of(const node *n) {
    const primitive *p = n->primitive;
    precision_class found = p->precision_of ? p->precision_of(n) : p->precision;
    return found == PRECISION_HALF && n->results->dtype != LW_FLOAT32 ? PRECISION_AS_TRACED : found;
}

/* A body's inputs are its node's last operands. */
static void mark_through_bodies(lw_scope *s, const node *n, bool *is_rounded) {
    for (const field *f = n->primitive->attributes.fields; f->name; f++) {
        const graph *body = held_graph(n->attributes, f);
        const bool *inside = body ? find_rounded_values(s, body) : NULL;
        for (int i = 0; inside && i < body->input_count; i++)
            is_rounded[n->operands[n->operand_count - body->input_count + i]->number] |=
                inside[body->inputs[i]->number];
    }
}

bool *find_rounded_values(lw_scope *s, const graph *g) {
    bool *is_rounded = scope_allocate(s, g->value_count, sizeof *is_rounded);
    for (const node *n = g->last; n && scope_ok(s); n = n->previous) {
        if (n->primitive->autocast) mark_through_bodies(s, n, is_rounded);
        if (class_of(n) == PRECISION_HALF || (n->primitive->view && is_rounded[n->results->number]))
            for (int i = 0; i < n->operand_count; i++) is_rounded[n->operands[i]->number] = true;
    }
    return scope_ok(s) ? is_rounded : NULL;
}

/* The classes */

void restore_dtypes(lw_scope *s, const node *n, lw_array **operands) {
    for (int i = 0; i < n->operand_count; i++)
        operands[i] = recast(s, operands[i], n->operands[i]->dtype);
}

bool is_modest_constant(lw_scope *s, lw_array *x, lw_dtype dtype) {
    if (x->value || x->rank > 0 || x->dtype != LW_FLOAT32) return false;
    float number;
    read_scalar(s, "autocast", x, LW_FLOAT32, &number);
    float least = dtype == LW_FLOAT16 ? 0x1p-14F : FLT_MIN;
    float most = dtype == LW_FLOAT16 ? 0x1.ffcp15F : 0x1.fep127F;
    return number == 0 || !isfinite(number) || (fabsf(number) >= least && fabsf(number) <= most);
}

static lw_dtype widest_dtype(lw_scope *s, const caster *c, array_list operands) {
    const lw_array *first = NULL;
    for (int i = 0; i < operands.count; i++) {
        lw_array *x = operands.items[i];
        if (!is_castable(x->dtype) || is_modest_constant(s, x, c->dtype)) continue;
        if (first && first->dtype != x->dtype) return LW_FLOAT32;
        first = x;
    }
    return first ? first->dtype : LW_FLOAT32;
}

static void apply_in(lw_scope *s, const node *n, lw_dtype dtype, lw_array **operands,
                     lw_array **results) {
    lw_array *given = NULL, *cast = NULL; /* x * x stays a square */
    for (int i = 0; i < n->operand_count; i++) {
        if (operands[i] != given) cast = recast(s, given = operands[i], dtype);
        operands[i] = cast;
    }
    apply_into(s, n->primitive, n->attributes, n->operand_count, operands, results);
}

static void apply_rounded(lw_scope *s, caster *c, const node *n, lw_array **operands,
                          lw_array **results) {
    for (int i = 0; i < n->operand_count; i++) operands[i] = rounded_copy(s, c, operands[i]);
    apply_into(s, n->primitive, n->primitive->settled, n->operand_count, operands, results);
    results[0] = recast(s, results[0], c->dtype);
}

static void apply_by_class(lw_scope *s, caster *c, const node *n, lw_array **operands,
                           lw_array **results) {
    switch (class_of(n)) {
    case PRECISION_AS_TRACED:
        restore_dtypes(s, n, operands);
        apply_into(s, n->primitive, n->attributes, n->operand_count, operands, results);
        break;
    case PRECISION_FLOAT32: apply_in(s, n, LW_FLOAT32, operands, results); break;
    case PRECISION_WIDEST:
        apply_in(s, n, widest_dtype(s, c, list_view(n->operand_count, operands)), operands,
                 results);
        break;
    case PRECISION_HALF: apply_rounded(s, c, n, operands, results); break;
    }
}

/* The copy of a view is that view of the copy. */
static void cast_node(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                      void *context) {
    caster *c = context;
    const primitive *p = n->primitive;
    lw_array *viewed =
        p->view && c->is_rounded[n->results->number] ? rounded_copy(s, c, operands[0]) : NULL;
    (p->autocast ? p->autocast : apply_by_class)(s, c, n, operands, results);
    if (viewed) remember_copy(s, c, results[0], apply(s, p, n->attributes, &viewed));
}

array_list autocast_graph(lw_scope *s, lw_dtype dtype, const graph *g, array_list inputs,
                          array_list copies) {
    caster c = {dtype, find_rounded_values(s, g)};
    arena_init(&c.memory);
    for (int i = 0; i < copies.count; i++)
        if (copies.items[i]) remember_copy(s, &c, inputs.items[i], copies.items[i]);
    array_list outputs = list_new(s, g->output_count);
    if (scope_ok(s)) graph_interpret(s, g, inputs.items, outputs.items, cast_node, &c, true);
    for (const known_copy *each = c.newest; each; each = each->next) {
        lw_release(each->original);
        lw_release(each->copy);
    }
    hash_table_destroy(&c.copies);
    arena_destroy(&c.memory);
    return scope_ok(s) ? outputs : empty_list;
}
