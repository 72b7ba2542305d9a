
#include "base/checked.h"
#include "graph/dispatch.h"
#include "graph/trace.h"
#include "io/program/contracts.h"
#include "io/program/graphs.h"
#include "io/program/rules.h"
#include "io/program/sizes.h"
#include "io/program/vocabulary.h"

typedef struct {
    graph *graph;
    int depth;      /* of the graphs within it */
    int64_t weight; /* its nodes and those of its bodies, which the compiler expands at each use */
} entry;

typedef struct {
    lw_scope *s;
    const lw_program *program;
    dim_list sizes;
    entry *earlier, *current; /* those before the one that is being read, and that one */
    value **values;           /* of the current one */
    int64_t value_count, capacity, values_in_file;
    arena memory;
} graph_reader;

/* Values */

static bool admit_values(graph_reader *r, int64_t count) {
    r->values_in_file += count;
    if (r->values_in_file > MOST_GRAPH_PARTS)
        scope_fail(r->s, LW_ERROR_VALUE, "there are more than %d values", MOST_GRAPH_PARTS);
    return scope_ok(r->s);
}

static void define(graph_reader *r, value *v) {
    if (r->value_count == r->capacity) {
        value **grown = arena_allocate(r->s, &r->memory, 2 * r->capacity + 1, sizeof(value *));
        if (!grown) return;
        for (int64_t i = 0; i < r->value_count; i++) grown[i] = r->values[i];
        r->values = grown;
        r->capacity = 2 * r->capacity + 1;
    }
    r->values[r->value_count++] = v;
}

/* The values that a list names, in `memory`. NULL on error. */
static value **read_uses(const graph_reader *r, arena *memory, const json *numbers) {
    value **used = arena_allocate(r->s, memory, numbers->count, sizeof(value *));
    for (int i = 0; i < numbers->count && scope_ok(r->s); i++) {
        int64_t number =
            json_integer(r->s, "the number of a value", &numbers->items[i], 0, r->value_count - 1);
        if (scope_ok(r->s)) used[i] = r->values[number];
    }
    return scope_ok(r->s) ? used : NULL;
}

/* Attributes */

static graph *read_held_graph(const graph_reader *r, const json *number, bool is_body) {
    int64_t position =
        json_integer(r->s, "the number of a graph", number, 0, r->current - r->earlier - 1);
    if (!scope_ok(r->s)) return NULL;
    const entry *held = &r->earlier[position];
    r->current->depth = (int)larger(r->current->depth, held->depth + 1);
    if (is_body) r->current->weight += held->weight;
    if (r->current->depth > DEEPEST_GRAPHS)
        scope_fail(r->s, LW_ERROR_VALUE, "graphs are nested more than %d deep", DEEPEST_GRAPHS);
    if (r->current->weight > MOST_GRAPH_PARTS)
        scope_fail(r->s, LW_ERROR_VALUE, "the bodies expand to more than %d nodes",
                   MOST_GRAPH_PARTS);
    return held->graph;
}

static int64_t read_choice(lw_scope *s, const field *f, saved_form form, const json *name) {
    const char *text = json_string(s, f->name, name);
    for (int i = 0; i < form.choice_count; i++)
        if (form.choices[i] && strcmp(form.choices[i], text) == 0) return i;
    scope_fail(s, LW_ERROR_VALUE, "%s must be %s, not \"%.60s\"", f->name, form_phrase(form).chars,
               text);
    return 0;
}

static dim_list read_dtypes(lw_scope *s, const json *names) {
    names = json_expect(s, "a list of dtypes", names, JSON_LIST);
    lw_dim *codes = scope_allocate(s, names->count, sizeof *codes);
    for (int i = 0; codes && i < names->count; i++) codes[i] = read_dtype(s, &names->items[i]);
    return (dim_list){names->count, codes};
}

static void read_attribute(const graph_reader *r, const primitive *p, const field *f,
                           const json *given, void *member) {
    lw_scope *s = r->s;
    saved_form form = form_of_field(f);
    int64_t *integer = member;
    switch (form.kind) {
    case FORM_INTEGER: *integer = read_plain_integer(s, f->name, given); break;
    case FORM_RANK: *integer = json_integer(s, f->name, given, 0, LW_MAX_RANK); break;
    case FORM_COUNT: *integer = json_integer(s, f->name, given, 0, INT32_MAX); break;
    case FORM_FLAG: *integer = json_expect(s, f->name, given, JSON_BOOL)->integer; break;
    case FORM_CHOICE: *integer = read_choice(s, f, form, given); break;
    case FORM_REAL:
        memcpy(member, &json_expect(s, f->name, given, JSON_INTEGER)->integer, sizeof(double));
        break;
    case FORM_TEXT: *(const char **)member = json_string(s, f->name, given); break;
    case FORM_DTYPE: *(lw_dtype *)member = read_dtype(s, given); break;
    case FORM_DTYPES: *(dim_list *)member = read_dtypes(s, given); break;
    case FORM_SIZE: *(lw_dim *)member = read_saved_size(s, r->sizes, given); break;
    case FORM_SIZES: *(dim_list *)member = read_saved_sizes(s, r->sizes, given); break;
    case FORM_GRAPH:
        *(graph **)member = given->kind == JSON_NULL ? NULL : read_held_graph(r, given, true);
        break;
    case FORM_RULE:
        *(lw_function **)member = given->kind == JSON_STRING
                                      ? missing_rule(s, given->text)
                                      : rule_from_graph(s, p, read_held_graph(r, given, false));
    }
}

/* `given` is NULL if the node has none. */
static const void *read_attributes(const graph_reader *r, const primitive *p, const json *given) {
    const field *fields = p->attributes.fields;
    char *attributes = fields ? scope_allocate(r->s, 1, p->attributes.size) : NULL;
    int count = 0;
    for (const field *f = fields; attributes && f->name; f++, count++) {
        const json *member = given ? json_find(given, f->name) : NULL;
        if (member)
            read_attribute(r, p, f, member, attributes + f->offset);
        else
            scope_fail(r->s, LW_ERROR_VALUE, "%s lacks its attribute \"%s\"", p->name, f->name);
    }
    if (given && (given->kind != JSON_OBJECT || given->count != count))
        scope_fail(r->s, LW_ERROR_VALUE, "%s has attributes that are not its own", p->name);
    return attributes;
}

/* Nodes */

/* A node is [name, operands] or [name, operands, attributes]. Returns whether the scope is good. */
static bool read_call(const graph_reader *r, const json *text, call *c, value ***operands) {
    lw_scope *s = r->s;
    if (text->kind != JSON_LIST || text->count < 2 || text->count > 3) {
        scope_fail(s, LW_ERROR_VALUE, "it is not a list of a name, operands and attributes");
        return false;
    }
    c->primitive = saved_primitive_named(s, json_string(s, "its name", &text->items[0]),
                                         r->program->info.version);
    const json *numbers = json_expect(s, "its operands", &text->items[1], JSON_LIST);
    *operands = read_uses(r, &r->current->graph->memory, numbers);
    if (!c->primitive || !*operands) return false;
    c->attributes = read_attributes(r, c->primitive, text->count == 3 ? &text->items[2] : NULL);
    c->operand_count = numbers->count;
    c->operands = arrays_like_values(s, numbers->count, *operands).items;
    return require_contract(s, c);
}

static void read_node(graph_reader *r, const json *text) {
    lw_scope *s = r->s;
    call c = {0};
    value **operands = NULL;
    if (!read_call(r, text, &c, &operands)) return;
    int result_count = result_count_of(c.primitive, c.attributes);
    if (!admit_values(r, result_count)) return;
    c.results = list_new(s, result_count).items;
    if (!scope_ok(s) || !call_infer(s, &c)) return;
    for (int i = 0; i < result_count; i++)
        shape_check(s, c.primitive->name, c.results[i]->rank, c.results[i]->shape);
    node *added = scope_ok(s) ? graph_append(s, r->current->graph, &c) : NULL;
    if (!added) return;
    added->operands = operands;
    for (int i = 0; i < result_count; i++) define(r, &added->results[i]);
}

static void locate_error(const graph_reader *r, int position) {
    lw_scope *s = r->s;
    if (s->status != LW_ERROR_VALUE && s->status != LW_ERROR_TYPE && s->status != LW_ERROR_INDEX)
        return;
    char cause[sizeof s->message];
    memcpy(cause, s->message, sizeof cause);
    s->status = LW_OK;
    scope_fail(s, LW_ERROR_VALUE, "node %d of graph %d is invalid: %s", position,
               (int)(r->current - r->earlier), cause);
}

/* Shape rules emit checks on sizes. The graph has them already, and gets them again whenever it is
 * traced or compiled. So they go to a trace that is thrown away. */
static void read_nodes(graph_reader *r, const json *nodes) {
    lw_scope *s = r->s;
    size_t outer_mark = lw_scope_mark(s);
    graph *checks = trace_begin(s, "load_program", TRACE_EVERYTHING, 0, NULL);
    if (checks) checks->active = always_true;
    size_t mark = lw_scope_mark(s);
    for (int i = 0; i < nodes->count && scope_continues(s); i++) {
        read_node(r, &nodes->items[i]);
        locate_error(r, i);
        lw_scope_rewind(s, mark, NULL, 0);
        scope_poll(s);
    }
    trace_end(s, checks, 0, NULL);
    lw_scope_rewind(s, outer_mark, NULL, 0);
}

/* Graphs */

static lw_array *read_type(const graph_reader *r, const json *type) {
    if (type->kind != JSON_LIST || type->count != 2) {
        scope_fail(r->s, LW_ERROR_VALUE, "an input of a graph is not a dtype and a shape");
        return poison;
    }
    lw_dtype dtype = read_dtype(r->s, &type->items[0]);
    dim_list shape = read_saved_sizes(r->s, r->sizes, &type->items[1]);
    if (!shape_check(r->s, "an input of a graph", shape.count, shape.items)) return poison;
    return array_new(r->s, dtype, shape.count, shape.items);
}

static void read_inputs(graph_reader *r, graph *g, const json *types) {
    size_t mark = lw_scope_mark(r->s);
    array_list like = list_new(r->s, types->count);
    for (int i = 0; i < like.count; i++) like.items[i] = read_type(r, &types->items[i]);
    if (first_of(like)->dtype != LW_BOOL)
        scope_fail(r->s, LW_ERROR_VALUE, "the first input of a graph is not a predicate");
    if (scope_ok(r->s)) graph_set_inputs(r->s, g, like.count, like.items);
    for (int i = 0; i < g->input_count; i++) define(r, g->inputs[i]);
    g->active = always_true; /* so that messages do not count the predicate */
    lw_scope_rewind(r->s, mark, NULL, 0);
}

static void read_constants(graph_reader *r, graph *g, const json *names) {
    for (int i = 0; i < names->count && scope_ok(r->s); i++) {
        const char *name = json_string(r->s, "the name of a constant", &names->items[i]);
        const program_array *found = program_find_array(r->s, r->program, name);
        if (found) define(r, graph_capture(r->s, g, found->array));
    }
}

static void read_graph(graph_reader *r, const json *text) {
    lw_scope *s = r->s;
    text = json_expect(s, "a graph", text, JSON_OBJECT);
    const json *nodes = json_member(s, text, "nodes", JSON_LIST);
    const json *outputs = json_member(s, text, "outputs", JSON_LIST);
    graph *g = graph_new(s);
    if (!g) return;
    *r->current = (entry){g, .weight = 1 + nodes->count};
    r->value_count = 0;
    read_inputs(r, g, json_member(s, text, "inputs", JSON_LIST));
    read_constants(r, g, json_member(s, text, "constants", JSON_LIST));
    admit_values(r, r->value_count);
    read_nodes(r, nodes);
    g->outputs = read_uses(r, &g->memory, outputs);
    g->output_count = g->outputs ? outputs->count : 0;
}

void read_graphs(lw_scope *s, lw_program *p) {
    if (!scope_ok(s)) return;
    size_t mark = lw_scope_mark(s);
    graph_reader r = {s, p, read_size_table(s, p->sizes)};
    const json *list = json_parse(s, "the list of graphs", p->graphs, (int64_t)strlen(p->graphs));
    list = json_expect(s, "the list of graphs", list, JSON_LIST);
    if (list->count == 0) scope_fail(s, LW_ERROR_VALUE, "the program has no graph");
    arena_init(&r.memory);
    r.earlier = scope_allocate(s, list->count, sizeof *r.earlier);
    for (int i = 0; i < list->count && scope_ok(s); i++) {
        r.current = &r.earlier[i];
        read_graph(&r, &list->items[i]);
    }
    if (scope_ok(s) && r.current) lw_retain(p->traced = r.current->graph);
    arena_destroy(&r.memory);
    lw_scope_rewind(s, mark, NULL, 0);
}
