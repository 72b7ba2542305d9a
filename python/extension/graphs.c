/* Graphs and primitives as Python data, for make_graph and for the tests. */
#include "binding.h"

#include "graph/trace.h"
#include "registry.h"

static PyObject *numbers_of(lw_scope *s, int count, value *const *values) {
    PyObject *numbers = scope_ok(s) ? PyList_New(0) : NULL;
    for (int i = 0; i < count && python_ok(s); i++)
        append_new(s, numbers, PyLong_FromLongLong(values[i]->number));
    return numbers;
}

/* (name, the numbers of its operands, (number, type) for each result) */
static void append_node(lw_scope *s, PyObject *nodes, const char *name, int operand_count,
                        value *const *operands, int result_count, const value *results) {
    PyObject *used = numbers_of(s, operand_count, operands),
             *made = scope_ok(s) ? PyList_New(0) : NULL;
    for (const value *v = results; v < results + result_count && python_ok(s); v++) {
        phrase type = {0};
        phrase_append(&type, "%s%s", lw_dtype_name(v->dtype),
                      shape_phrase(v->rank, v->shape).chars);
        append_new(s, made, Py_BuildValue("Ls", (long long)v->number, type.chars));
    }
    if (python_ok(s)) append_new(s, nodes, Py_BuildValue("sOO", name, used, made));
    Py_XDECREF(used);
    Py_XDECREF(made);
}

/* (f, specs) -> (text, sources, nodes, the numbers of the outputs) */
static PyObject *bind_make_graph(lw_scope *s, PyObject *const *args) {
    graph *g = trace_routine(s, "make_graph", TRACE_EVERYTHING, python_routine(args[0]),
                             to_specs(s, args[1]));
    if (!g) return NULL;
    graph_verify(s, g);
    const char *text = graph_print(s, g);
    PyObject *sources = PyList_New(0), *nodes = PyList_New(0),
             *outputs = numbers_of(s, g->output_count, g->outputs);
    for (int i = 0; i < g->input_count; i++)
        append_node(s, sources, "input", 0, NULL, 1, g->inputs[i]);
    for (const capture *each = g->captures; each; each = each->next)
        append_node(s, sources, "captured", 0, NULL, 1, &each->value);
    for (const node *n = g->first; n; n = n->next)
        append_node(s, nodes, n->primitive->name, n->operand_count, n->operands, n->result_count,
                    n->results);
    PyObject *all = python_ok(s) ? Py_BuildValue("sOOO", text, sources, nodes, outputs) : NULL;
    Py_XDECREF(sources);
    Py_XDECREF(nodes);
    Py_XDECREF(outputs);
    return all;
}

/* (name, whether it has a jvp rule) for each. */
static PyObject *bind_primitives(lw_scope *s, PyObject *const *args) {
    (void)args;
    PyObject *list = PyList_New(0);
    for (const primitive *const *p = registry; *p && python_ok(s); p++)
        append_new(s, list, Py_BuildValue("sO", (*p)->name, (*p)->jvp ? Py_True : Py_False));
    return list;
}

OBJECT_BINDING(make_graph, 2)
OBJECT_BINDING(primitives, 0)

PyMethodDef graph_functions[] = {METHOD(make_graph, NULL), METHOD(primitives, NULL), {0}};
