/* jit for functions of flat tuples, and profiles. */
#include "binding.h"

#include "array/frozen.h"
#include "compile/destinations.h"
#include "compile/fused.h"
#include "compile/program.h"
#include "ops/unchanged.h"

static const char cache_name[] = "lanewise.program_cache";

static void release_cache(PyObject *capsule) {
    program_cache *cache = PyCapsule_GetPointer(capsule, cache_name);
    cache_destroy(cache);
    PyMem_Free(cache);
}

/* A pair: the cache, and a list of the shadows of its programs. */
static PyObject *bind_program_cache(lw_scope *s, PyObject *const *args) {
    (void)s, (void)args;
    program_cache *cache = PyMem_Calloc(1, sizeof *cache);
    PyObject *capsule = cache ? PyCapsule_New(cache, cache_name, release_cache) : PyErr_NoMemory();
    if (!capsule) PyMem_Free(cache);
    return capsule ? Py_BuildValue("N[]", capsule) : NULL;
}

static void renew_shadows(lw_scope *s, const program_cache *cache, PyObject *shadows) {
    PyObject *renewed = python_ok(s) ? PyList_New(0) : NULL;
    for (int i = 0; python_ok(s) && i < cache->count; i++)
        append_new(s, renewed, shadow_of_program(s, &cache->programs[i]->header));
    if (python_ok(s)) PyList_SetSlice(shadows, 0, PY_SSIZE_T_MAX, renewed);
    Py_XDECREF(renewed);
}

/* From a tuple of the positions that are marked. */
static bool *to_marks(lw_scope *s, PyObject *positions, int count) {
    bool *marks = scope_allocate(s, count, sizeof *marks);
    for (Py_ssize_t i = 0; scope_ok(s) && i < PyTuple_Size(positions); i++) {
        int position = to_axis(s, PyTuple_GetItem(positions, i));
        if (position >= 0 && position < count) marks[position] = true;
    }
    return python_ok(s) ? marks : NULL;
}

/* On a miss, `prepare()` gives (f, specs or None, the donated positions). The program notes the
 * structure of the results, which `f` has as its attribute `result` once it has run. */
static program *traced_anew(lw_scope *s, PyObject *prepare, array_list like) {
    PyObject *parts = python_ok(s) ? PyObject_CallNoArgs(prepare) : NULL;
    PyObject *f = NULL, *specs = Py_None, *donated = NULL;
    if (python_ok(s)) PyArg_UnpackTuple(parts, "jit", 3, 3, &f, &specs, &donated);
    if (python_ok(s) && specs != Py_None) like = to_specs(s, specs);
    /* An argument is held by its Array, and by the scope of the call. */
    donation given = {to_marks(s, donated, like.count), 2, .lends = true};
    program *p = program_new(s, python_routine(f), like, given);
    PyObject *structure = p ? PyObject_GetAttrString(f, "result") : NULL;
    if (python_ok(s)) p->note = object_retain(&python_function(s, structure)->header);
    Py_XDECREF(structure);
    Py_XDECREF(parts);
    return scope_ok(s) ? p : NULL;
}

/* (cache, whether it has specs, prepare, ...) */
static program *program_for(lw_scope *s, PyObject *const *args, array_list inputs) {
    PyObject *capsule = scope_ok(s) ? PyTuple_GetItem(args[0], 0) : NULL;
    program_cache *cache = capsule ? PyCapsule_GetPointer(capsule, cache_name) : NULL;
    if (!python_ok(s) || !cache) return NULL;
    program *p = cache_find(s, cache, to_flag(s, args[1]) ? NULL : &inputs);
    if (p) return p;
    p = traced_anew(s, args[2], inputs);
    cache_add(cache, p);
    renew_shadows(s, cache, PyTuple_GetItem(args[0], 1));
    return python_ok(s) ? p : NULL;
}

/* (..., leaves) -> (outputs, their structure) */
static PyObject *bind_run_compiled(lw_scope *s, PyObject *const *args) {
    array_list inputs = to_arrays(s, args[3]);
    const program *p = program_for(s, args, inputs);
    array_list results = program_run(s, p, inputs);
    for (int i = 0; i < results.count; i++) /* an argument that passed through may be NumPy's */
        if (buffer_may_change(results.items[i]->owner))
            results.items[i] = unchanged(s, results.items[i]);
    PyObject *outputs = wrap_list(s, results);
    PyObject *pair = outputs ? PyTuple_Pack(2, outputs, ((lw_function *)p->note)->user) : NULL;
    Py_XDECREF(outputs);
    return pair;
}

/* (..., leaves, destinations) */
static PyObject *bind_run_into(lw_scope *s, PyObject *const *args) {
    array_list inputs = to_arrays(s, args[3]), destinations = to_arrays(s, args[4]);
    program_run_into(s, program_for(s, args, inputs), inputs, destinations);
    return NULL;
}

/* (prepare, leaves) -> (text, peak bytes or -1, (name, steps or None) for each node) */
static PyObject *bind_explain(lw_scope *s, PyObject *const *args) {
    const program *p = traced_anew(s, args[0], to_arrays(s, args[1]));
    const char *text = program_explain(s, p);
    long long peak = program_plan(s, p).peak_bytes;
    PyObject *nodes = scope_ok(s) ? PyList_New(0) : NULL;
    for (const node *n = nodes ? p->compiled->first : NULL; n && python_ok(s); n = n->next) {
        const fused_attributes *fused = is_fused(n) ? n->attributes : NULL;
        append_new(s, nodes, Py_BuildValue("sz", n->primitive->name, fused ? fused->steps : NULL));
    }
    PyObject *all =
        python_ok(s) ? Py_BuildValue("sLO", text, peak == INT64_MAX ? -1 : peak, nodes) : NULL;
    Py_XDECREF(nodes);
    return all;
}

static bool is_plain(PyObject *details) {
    if (!PyTuple_CheckExact(details)) return details == Py_None;
    for (Py_ssize_t i = 0; i < PyTuple_Size(details); i++)
        if (!PyUnicode_CheckExact(PyTuple_GetItem(details, i))) return false;
    return true;
}

static void find_odd_details(lw_scope *s, PyObject *structure, PyObject *found, long *position) {
    PyObject *details = PyTuple_GetItem(structure, 1), *children = PyTuple_GetItem(structure, 2);
    if (!children) return;
    ++*position;
    if (!is_plain(details)) append_new(s, found, Py_BuildValue("lO", *position, details));
    for (Py_ssize_t i = 0; i < PyTuple_Size(children) && python_ok(s); i++)
        find_odd_details(s, PyTuple_GetItem(children, i), found, position);
}

/* A tree's structure -> (position, details) for each node that has more to it than string keys. It
 * is asked on every call, and a walk in Python would cost as much as flattening. */
static PyObject *bind_odd_details(lw_scope *s, PyObject *const *args) {
    PyObject *found = PyList_New(0);
    if (found) find_odd_details(s, args[0], found, &(long){0});
    return found;
}

static PyObject *bind_placeholders(lw_scope *s, PyObject *const *args) {
    array_list like = to_specs(s, args[0]);
    for (int i = 0; i < like.count; i++)
        like.items[i] =
            lw_placeholder(s, like.items[i]->dtype, like.items[i]->rank, like.items[i]->shape);
    return wrap_list(s, like);
}

static PyObject *bind_profile_begin(lw_scope *s, PyObject *const *args) {
    (void)args;
    lw_profile_begin(s);
    return NULL;
}

static PyObject *bind_profile_end(lw_scope *s, PyObject *const *args) {
    const char *path = PyBytes_AsString(args[0]);
    python_ok(s);
    lw_profile_end(s, path);
    return NULL;
}

OBJECT_BINDING(program_cache, 0)
OBJECT_BINDING(run_compiled, 4)
OBJECT_BINDING(run_into, 5)
OBJECT_BINDING(explain, 2)
OBJECT_BINDING(odd_details, 1)
OBJECT_BINDING(placeholders, 1)
OBJECT_BINDING(profile_begin, 0)
OBJECT_BINDING(profile_end, 1)

PyMethodDef jit_functions[] = {
    METHOD(program_cache, NULL), METHOD(run_compiled, NULL), METHOD(explain, NULL),
    METHOD(odd_details, NULL),   METHOD(run_into, NULL),     METHOD(placeholders, NULL),
    METHOD(profile_begin, NULL), METHOD(profile_end, NULL),  {0}};
