/* Each graph is written after those that it holds, and once however many nodes hold it. */
#include <inttypes.h>

#include "base/checked.h"
#include "io/program/graphs.h"
#include "io/program/rules.h"
#include "io/program/sizes.h"
#include "io/program/vocabulary.h"
#include "io/utf8.h"

/* A rule usually calls its own function, whose rule is then needed for the next derivative, and so
 * on without end. A backward rule takes a level of its own, and may lead to another. */
enum { SAVED_ORDERS = 2, MOST_BACKWARD_RULES = 2 * SAVED_ORDERS + 1 };

/* How deep in rules a graph is. */
typedef struct {
    int orders, backward_rules;
} rule_depth;

typedef struct {
    lw_scope *s;
    constant_names *constants;
    error_taker take_error;
    size_writer sizes;
    output list;
    hash_table written;
    int64_t count;
    int version;
} graph_writer;

static int64_t write_graph(graph_writer *w, const graph *g, rule_depth depth);

/* What is saved */

static bool is_needed(const node *n, const bool *needed) {
    for (int i = 0; i < n->result_count; i++)
        if (needed[n->results[i].number]) return true;
    return n->has_effect;
}

/* For each value, whether an output or an effect needs it. NULL on error. */
static bool *needed_values(lw_scope *s, const graph *g) {
    bool *needed = scope_allocate(s, g->value_count, sizeof *needed);
    if (!needed) return NULL;
    for (int i = 0; i < g->output_count; i++) needed[g->outputs[i]->number] = true;
    for (const node *n = g->last; n; n = n->previous)
        for (int i = is_needed(n, needed) ? n->operand_count : 0; i > 0; i--)
            needed[n->operands[i - 1]->number] = true;
    return needed;
}

/* Looks into bodies, but not into rules. */
static bool require_savable(lw_scope *s, const graph *g) {
    const bool *needed = needed_values(s, g);
    for (const node *n = g->first; n && scope_ok(s); n = n->next) {
        if (!is_needed(n, needed)) continue;
        if (version_with(n->primitive) == 0)
            scope_fail(s, LW_ERROR_TYPE,
                       "%s cannot be saved, since it depends on the process that traced it. Keep "
                       "callbacks, queues and collectives outside the exported function",
                       n->primitive->name);
        for (const field *f = n->primitive->attributes.fields; f && f->name; f++)
            if (held_graph(n->attributes, f)) require_savable(s, held_graph(n->attributes, f));
    }
    return scope_ok(s);
}

/* A message may have been cut short within a character, and is then made plain ASCII. */
static void put_message(json_writer *out, const char *text) {
    size_t length = strlen(text);
    char *plain = is_utf8(text) ? NULL : scope_allocate(out->s, (int64_t)length + 1, 1);
    for (size_t i = 0; plain && i < length; i++)
        plain[i] = (char)((unsigned char)text[i] < 128 ? text[i] : '?');
    json_put_string(out, plain ? plain : text);
}

/* Rules */

/* A rule that cannot be traced, as one that looks at values, need not stop a program that is never
 * differentiated. This takes back the error, if it is of that kind. */
static bool excuse_error(const graph_writer *w, phrase *reason) {
    lw_scope *s = w->s;
    if (s->status == LW_ERROR_VALUE || s->status == LW_ERROR_TYPE || s->status == LW_ERROR_INDEX)
        phrase_append(reason, "%s", s->message);
    else if (s->status != LW_ERROR_CANCELLED || !w->take_error || !w->take_error(reason))
        return false;
    s->status = LW_OK;
    return true;
}

static void put_rule(graph_writer *w, json_writer *out, const node *n, const lw_function *rule,
                     rule_depth depth) {
    if (!scope_ok(w->s)) return;
    bool is_backward = has_backward_rule(n->primitive);
    bool program_needs_it = is_backward && depth.orders == 0;
    ++*(is_backward ? &depth.backward_rules : &depth.orders);
    if (depth.orders > SAVED_ORDERS || depth.backward_rules > MOST_BACKWARD_RULES)
        scope_fail(w->s, LW_ERROR_TYPE,
                   "custom rules are saved for derivatives up to order %d; differentiate before "
                   "exporting",
                   SAVED_ORDERS);
    const graph *g = scope_ok(w->s) ? trace_rule(w->s, n, rule) : NULL;
    phrase reason = {0};
    if (g && require_savable(w->s, g)) {
        json_put_integer(out, write_graph(w, g, depth));
    } else if (!program_needs_it && excuse_error(w, &reason)) {
        put_message(out, reason.chars);
    }
}

/* Nodes */

static void put_choice(json_writer *out, const field *f, saved_form form, int64_t choice) {
    if (choice >= 0 && choice < form.choice_count && form.choices[choice])
        json_put_string(out, form.choices[choice]);
    else
        scope_fail(out->s, LW_ERROR_VALUE, "a %s of %" PRId64 " cannot be saved", f->name, choice);
}

static void put_dtypes(json_writer *out, dim_list codes) {
    json_open(out, '[');
    for (int i = 0; i < codes.count; i++)
        json_put_string(out, lw_dtype_name((lw_dtype)codes.items[i]));
    json_close(out, ']');
}

static void put_attribute(graph_writer *w, json_writer *out, const node *n, const field *f,
                          rule_depth depth) {
    const void *member = field_in(n->attributes, f);
    saved_form form = form_of_field(f);
    int64_t bits;
    json_key(out, f->name);
    switch (form.kind) {
    case FORM_INTEGER:
    case FORM_RANK:
    case FORM_COUNT:
    case FORM_REAL: json_put_integer(out, *(int64_t *)memcpy(&bits, member, sizeof bits)); break;
    case FORM_FLAG: json_put_bool(out, *(const int64_t *)member != 0); break;
    case FORM_CHOICE: put_choice(out, f, form, *(const int64_t *)member); break;
    case FORM_TEXT: put_message(out, *(const char *const *)member); break;
    case FORM_DTYPE: json_put_string(out, lw_dtype_name(*(const lw_dtype *)member)); break;
    case FORM_DTYPES: put_dtypes(out, *(const dim_list *)member); break;
    case FORM_SIZE: put_size(&w->sizes, out, *(const lw_dim *)member); break;
    case FORM_SIZES: put_sizes(&w->sizes, out, *(const dim_list *)member); break;
    case FORM_RULE: put_rule(w, out, n, *(lw_function *const *)member, depth); break;
    case FORM_GRAPH:
        if (held_graph(n->attributes, f))
            json_put_integer(out, write_graph(w, held_graph(n->attributes, f), depth));
        else
            json_put_null(out);
    }
}

/* The file numbers a graph's values afresh: its inputs, its constants, and then all results. */
typedef struct {
    int64_t *positions;
    int64_t count;
} numbering;

static void put_uses(json_writer *out, const numbering *values, int count, value *const *used) {
    json_open(out, '[');
    for (int i = 0; i < count; i++) json_put_integer(out, values->positions[used[i]->number]);
    json_close(out, ']');
}

static void put_node(graph_writer *w, json_writer *out, numbering *values, const node *n,
                     rule_depth depth) {
    const field *fields = n->primitive->attributes.fields;
    w->version = (int)larger(w->version, version_with(n->primitive));
    json_open(out, '[');
    json_put_string(out, n->primitive->name);
    put_uses(out, values, n->operand_count, n->operands);
    if (fields) json_open(out, '{');
    for (const field *f = fields; f && f->name; f++) put_attribute(w, out, n, f, depth);
    if (fields) json_close(out, '}');
    json_close(out, ']');
    for (int i = 0; i < n->result_count; i++)
        values->positions[n->results[i].number] = values->count++;
}

/* Graphs */

static void put_inputs(graph_writer *w, json_writer *out, numbering *values, const graph *g) {
    json_key(out, "inputs");
    json_open(out, '[');
    for (int i = 0; i < g->input_count; i++) {
        const value *v = g->inputs[i];
        values->positions[v->number] = values->count++;
        json_open(out, '[');
        json_put_string(out, lw_dtype_name(v->dtype));
        put_sizes(&w->sizes, out, (dim_list){v->rank, v->shape});
        json_close(out, ']');
    }
    json_close(out, ']');
}

static void put_constants(graph_writer *w, json_writer *out, numbering *values, const graph *g,
                          const bool *needed) {
    json_key(out, "constants");
    json_open(out, '[');
    for (const capture *each = g->captures; each; each = each->next) {
        if (!needed[each->value.number]) continue;
        values->positions[each->value.number] = values->count++;
        json_put_string(out, name_of_constant(w->s, w->constants, each->array));
    }
    json_close(out, ']');
}

static const char *text_of_graph(graph_writer *w, const graph *g, rule_depth depth) {
    const bool *needed = needed_values(w->s, g);
    numbering values = {scope_allocate(w->s, g->value_count, sizeof(int64_t))};
    if (!values.positions) return "";
    json_writer out = json_writer_begin(w->s);
    json_open(&out, '{');
    put_inputs(w, &out, &values, g);
    put_constants(w, &out, &values, g, needed);
    json_key(&out, "nodes");
    json_open(&out, '[');
    for (const node *n = g->first; n && scope_continues(w->s); n = n->next)
        if (is_needed(n, needed)) put_node(w, &out, &values, n, depth);
    json_close(&out, ']');
    json_key(&out, "outputs");
    put_uses(&out, &values, g->output_count, g->outputs);
    json_close(&out, '}');
    scope_poll(w->s);
    return json_writer_end(&out);
}

typedef struct {
    const char *text;
    int64_t position;
} written_graph;

static bool has_text(const void *item, const void *text) {
    return strcmp(((const written_graph *)item)->text, text) == 0;
}

/* Returns its position in the list. */
static int64_t write_graph(graph_writer *w, const graph *g, rule_depth depth) {
    const char *text = text_of_graph(w, g, depth);
    uint64_t hash = hash_bytes(0, text, strlen(text));
    written_graph *known = hash_table_find(&w->written, hash, has_text, text);
    if (known) return known->position;
    known = scope_allocate(w->s, 1, sizeof *known);
    if (!known) return 0;
    *known = (written_graph){text, w->count};
    hash_table_add(w->s, &w->written, hash, known);
    output_write(w->s, &w->list, w->count ? "," : "[", 1);
    output_write(w->s, &w->list, text, (int64_t)strlen(text));
    return w->count++;
}

void write_graphs(lw_scope *s, constant_names *constants, const graph *traced,
                  error_taker take_error) {
    if (!traced || !require_savable(s, traced)) return;
    graph_writer w = {s,           constants, take_error, size_writer_begin(s), output_to_memory(),
                      .version = 1};
    /* It comes last: it holds all the others, and so cannot be the same as one of them. */
    write_graph(&w, traced, (rule_depth){0});
    output_write(s, &w.list, "]", 1);
    hash_table_destroy(&w.written);

    lw_program *p = constants->program;
    const char *list = output_take(s, &w.list, NULL);
    p->sizes = program_keep_text(s, p, size_writer_end(&w.sizes));
    p->graphs = program_keep_text(s, p, list ? list : "");
    p->info.version = w.version;
}
