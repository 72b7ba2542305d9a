/* A file can put any primitive on any operands, which no composite would. So this makes such nodes
 * at random. Each must be refused, or else run, batch and differentiate to results or to an error.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../fuzz/program_trial.h"
#include "check.h"
#include "io/program/vocabulary.h"
#include "registry.h"

enum { MOST_OPERANDS = 4, MOST_TRIES = 2000 };

#define PICK(items) (items)[random_between(0, COUNT_OF(items) - 1)]

static bool one_in(int chances) { return random_between(1, chances) == 1; }

/* A node's sizes and dtypes mostly agree, or else hardly any would be valid. */
typedef struct {
    json_writer out;
    int64_t size, rank;
    lw_dtype first, others;
} node_maker;

/* 4 and 5 stand for the two symbols. */
static void put_any_size(node_maker *m, bool is_of_axis) {
    int64_t size = one_in(4) ? random_between(is_of_axis ? 0 : -1, 5) : m->size;
    if (size < 4) {
        json_put_integer(&m->out, size);
        return;
    }
    json_open(&m->out, '{');
    json_key(&m->out, "size");
    json_put_integer(&m->out, size - 4);
    json_close(&m->out, '}');
}

static void put_any_sizes(node_maker *m, bool are_of_axes) {
    json_open(&m->out, '[');
    for (int64_t i = one_in(3) ? random_between(0, 3) : m->rank; i > 0; i--)
        put_any_size(m, are_of_axes);
    json_close(&m->out, ']');
}

static lw_dtype any_dtype(void) {
    return one_in(3) ? LW_FLOAT32 : (lw_dtype)random_between(0, DTYPE_COUNT - 1);
}

static void put_any_dtype(node_maker *m, bool is_first) {
    lw_dtype usual = is_first ? m->first : m->others;
    json_put_string(&m->out, lw_dtype_name(one_in(6) ? any_dtype() : usual));
}

static void put_any_attribute(node_maker *m, saved_form form) {
    static const int64_t integers[] = {0, 1, 1, 2, -1, -2, INT64_MAX, -INT64_MAX};
    static const int64_t reals[] = {0, 0, 0x3FE0000000000000 /* 0.5 */, -1 /* NaN */};
    json_writer *out = &m->out;
    const char *choice = form.choices ? form.choices[random_between(0, form.choice_count - 1)] : 0;
    switch (form.kind) {
    case FORM_INTEGER: json_put_integer(out, PICK(integers)); break;
    case FORM_REAL: json_put_integer(out, PICK(reals)); break;
    case FORM_FLAG: json_put_bool(out, one_in(2)); break;
    case FORM_CHOICE: json_put_string(out, choice ? choice : ""); break;
    case FORM_TEXT: json_put_string(out, "cpu"); break;
    case FORM_DTYPE: put_any_dtype(m, false); break;
    case FORM_SIZE: put_any_size(m, false); break;
    case FORM_SIZES: put_any_sizes(m, false); break;
    default: json_put_integer(out, random_between(0, 2));
    }
}

static void put_range(json_writer *out, int first, int count) {
    json_open(out, '[');
    for (int i = 0; i < count; i++) json_put_integer(out, first + i);
    json_close(out, ']');
}

static void put_inputs(node_maker *m, int count) {
    json_key(&m->out, "inputs");
    json_open(&m->out, '[');
    for (int i = 0; i <= count; i++) {
        json_open(&m->out, '[');
        if (i == 0) json_put_string(&m->out, "bool");
        if (i == 0) put_range(&m->out, 0, 0);
        if (i > 0) put_any_dtype(m, i == 1);
        if (i > 0) put_any_sizes(m, true);
        json_close(&m->out, ']');
    }
    json_close(&m->out, ']');
}

/* A second node uses the last result, so that the first may be fused with it. */
static const char *any_graph_of(lw_scope *s, const primitive *p) {
    lw_dtype dtype = any_dtype(), index = one_in(2) ? LW_INT32 : LW_INT64;
    node_maker m = {json_writer_begin(s), random_between(0, 5), random_between(0, 3),
                    one_in(5) ? LW_BOOL : dtype, one_in(3) ? index : dtype};
    int count =
        p->operand_count == ANY_COUNT ? (int)random_between(1, MOST_OPERANDS) : p->operand_count;
    int results = abs(p->result_count), last = count + results;
    json_writer *out = &m.out;
    json_open(out, '[');
    json_open(out, '{');
    put_inputs(&m, count);
    json_key(out, "constants");
    put_range(out, 0, 0);
    json_key(out, "nodes");
    json_open(out, '[');
    json_open(out, '[');
    json_put_string(out, p->name);
    put_range(out, 1, count);
    json_open(out, '{');
    for (const field *f = p->attributes.fields; f && f->name; f++) {
        json_key(out, f->name);
        put_any_attribute(&m, form_of_field(f));
    }
    json_close(out, '}');
    json_close(out, ']');
    json_open(out, '[');
    json_put_string(out, "equal");
    json_put_integers(out, 2, (int64_t[]){last, last});
    json_close(out, ']');
    json_close(out, ']');
    json_key(out, "outputs");
    put_range(out, 1 + count, results + (int)random_between(0, 1));
    json_close(out, '}');
    json_close(out, ']');
    return json_writer_end(out);
}

/* tests/fuzz/ has those. */
static bool holds_graphs(const primitive *p) {
    for (const field *f = p->attributes.fields; f && f->name; f++)
        if (f->kind == FIELD_GRAPH || f->kind == FIELD_FUNCTION) return true;
    return false;
}

static void ignore(lw_warning kind, const char *message, void *user) {
    (void)kind, (void)message, (void)user;
}

/* LANEWISE_NODES asks for more of each primitive, and prints each before it runs. */
static void any_node_is_refused_or_runs(lw_scope *s) {
    const char *sizes = "[[\"symbol\",\"n\",0,null],[\"symbol\",\"m\",0,null]]";
    const char *more = getenv("LANEWISE_NODES");
    int64_t wanted = more ? strtol(more, NULL, 10) : 12;
    lw_set_warning_handler(ignore, NULL);
    for (const primitive *const *p = registry; *p; p++) {
        if (version_with(*p) == 0 || holds_graphs(*p)) continue;
        int64_t loaded = 0, ran = 0;
        for (int64_t i = 0; loaded < wanted && i < wanted * MOST_TRIES; i++) {
            const char *text = any_graph_of(s, *p);
            lw_program *program = program_of_text(s, sizes, text);
            CHECK(program || lw_scope_status(s) == LW_ERROR_VALUE);
            lw_scope_clear_error(s);
            if (program && more) fprintf(stderr, "%s\n", text);
            loaded += program != NULL;
            ran += try_program(s, program, random_between(0, 3)) > 0;
            CHECK(lw_scope_status(s) == LW_OK);
            lw_scope_rewind(s, 0, NULL, 0);
        }
        if (!CHECK(loaded == wanted && ran > 0)) printf("    for %s\n", (*p)->name);
    }
    lw_set_warning_handler(NULL, NULL);
}

const test tests[] = {TEST(any_node_is_refused_or_runs), {0}};
