/* A graph as text, one node to a line:
 *
 *     input %0: float32(b, 3)
 *     %1: float32(b,) = sum %0 {axis_count=1, dtype=float32}
 *     return %1 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "graph/graph.h"

/* With no `chars` it only measures. */
typedef struct {
    char *chars;
    size_t length, capacity;
    int depth; /* of graphs within graphs */
} printer;

__attribute__((format(printf, 2, 3))) static void print(printer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    out->length +=
        (size_t)vsnprintf(out->chars ? out->chars + out->length : NULL,
                          out->chars ? out->capacity - out->length : 0, format, arguments);
    va_end(arguments);
}

static void new_line(printer *out) { print(out, "\n%*s", 4 * out->depth, ""); }

static void print_definition(printer *out, const char *before, const value *v, const char *after) {
    print(out, "%s%%%" PRId64 ": %s%s%s", before, v->number, lw_dtype_name(v->dtype),
          shape_phrase(v->rank, v->shape).chars, after);
}

static void print_uses(printer *out, int count, value *const *values) {
    for (int i = 0; i < count; i++) print(out, "%s %%%" PRId64, i ? "," : "", values[i]->number);
}

static void print_graph(printer *out, const graph *g);

static void print_held_graph(printer *out, const graph *g) {
    print(out, g ? "(" : "none");
    if (!g) return;
    out->depth++;
    new_line(out);
    print_graph(out, g);
    out->depth--;
    print(out, ")");
}

static void print_field(printer *out, const field *f, const void *member) {
    const dim_list *list = member;
    print(out, "%s=", f->name);
    switch (f->kind) {
    case FIELD_INTEGER: print(out, "%" PRId64, *(const int64_t *)member); break;
    case FIELD_DIM: print(out, "%s", dim_phrase(*(const lw_dim *)member).chars); break;
    case FIELD_DIMS: print(out, "%s", shape_phrase(list->count, list->items).chars); break;
    case FIELD_DTYPE: print(out, "%s", lw_dtype_name(*(const lw_dtype *)member)); break;
    case FIELD_REAL: print(out, "%g", *(const double *)member); break;
    case FIELD_TEXT: print(out, "\"%s\"", *(const char *const *)member); break;
    case FIELD_GRAPH: print_held_graph(out, *(graph *const *)member); break;
    case FIELD_FUNCTION: print(out, "function"); break;
    }
}

static void print_node(printer *out, const node *n) {
    for (int i = 0; i < n->result_count; i++)
        print_definition(out, "", &n->results[i], i + 1 < n->result_count ? ", " : " = ");
    print(out, "%s", n->primitive->name);
    print_uses(out, n->operand_count, n->operands);
    const field *fields = n->primitive->attributes.fields;
    for (const field *f = fields; f && f->name; f++) {
        print(out, f == fields ? " {" : ", ");
        print_field(out, f, field_in(n->attributes, f));
    }
    if (fields) print(out, "}");
    new_line(out);
}

static void print_source(printer *out, const char *kind, const value *v) {
    print_definition(out, kind, v, "");
    new_line(out);
}

static void print_graph(printer *out, const graph *g) {
    for (int i = 0; i < g->input_count; i++) print_source(out, "input ", g->inputs[i]);
    for (const capture *each = g->captures; each; each = each->next)
        print_source(out, "captured ", &each->value);
    for (const node *n = g->first; n; n = n->next) print_node(out, n);
    print(out, "return");
    print_uses(out, g->output_count, g->outputs);
}

const char *graph_print(lw_scope *s, const graph *g) {
    printer measure = {0};
    print_graph(&measure, g);
    printer out = {scope_allocate(s, (int64_t)measure.length + 1, 1), 0, measure.length + 1};
    if (!out.chars) return "";
    print_graph(&out, g);
    return out.chars;
}
