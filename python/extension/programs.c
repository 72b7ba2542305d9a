/* Saved programs, as capsules that take and give flat tuples. */
#include "dims.h"

#include "io/program/export.h"
#include "io/program/vocabulary.h"
#include "registry.h"

static const char program_name[] = "lanewise.program";

static lw_program *to_program(lw_scope *s, PyObject *capsule) {
    return to_handle(s, capsule, program_name);
}

/* Exporting */

/* From a tuple that must have `count` of them. None gives NULL. */
static const char **to_names(lw_scope *s, PyObject *tuple, int64_t count) {
    if (tuple_length(s, tuple) != count) scope_fail(s, LW_ERROR_VALUE, "export: a name is missing");
    const char **names = scope_allocate(s, count, sizeof *names);
    for (int64_t i = 0; names && i < count; i++) {
        PyObject *name = PyTuple_GetItem(tuple, i);
        names[i] = name == Py_None ? NULL : to_text(s, name);
        if (names[i] && scope_ok(s) && PyUnicode_FindChar(name, 0, 0, PY_SSIZE_T_MAX, 1) >= 0)
            scope_fail(s, LW_ERROR_VALUE, "export: a name has a null character after \"%s\"",
                       names[i]);
    }
    return names;
}

/* From (names, arrays, groups). */
static const lw_weight *to_weights(lw_scope *s, PyObject *columns, int64_t *count) {
    PyObject *names = NULL, *arrays = NULL, *groups = NULL;
    if (scope_ok(s)) PyArg_UnpackTuple(columns, "export", 3, 3, &names, &arrays, &groups);
    array_list values = python_ok(s) ? to_arrays(s, arrays) : empty_list;
    const char **name = to_names(s, names, values.count);
    const char **group = to_names(s, groups, values.count);
    lw_weight *weights = scope_allocate(s, values.count, sizeof *weights);
    for (int i = 0; weights && i < values.count; i++)
        weights[i] = (lw_weight){name[i], values.items[i], group[i]};
    *count = values.count;
    return weights;
}

static bool take_exception(phrase *description) {
    if (!PyErr_Occurred() || !PyErr_ExceptionMatches(PyExc_Exception) ||
        PyErr_ExceptionMatches(PyExc_MemoryError))
        return false;
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    PyObject *text = PyObject_Str(exception);
    const char *chars = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    PyErr_Clear();
    phrase_append(description, "its rule could not be traced (%s: %s)",
                  type_phrase(exception).chars, chars ? chars : "");
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(exception);
    Py_XDECREF(traceback);
    return true;
}

/* `describe()` gives (the names of the inputs, those of the outputs, the trees). */
static void add_description(lw_scope *s, lw_program *p, PyObject *describe) {
    PyObject *parts = python_ok(s) ? PyObject_CallNoArgs(describe) : NULL;
    PyObject *inputs = NULL, *outputs = NULL, *trees = NULL;
    if (parts) PyArg_UnpackTuple(parts, "export", 3, 3, &inputs, &outputs, &trees);
    if (python_ok(s)) {
        program_set_signature(s, p, to_names(s, inputs, p->info.input_count),
                              to_names(s, outputs, p->info.output_count));
        p->trees = program_keep_text(s, p, to_text(s, trees));
        json_parse(s, "the trees", p->trees, (int64_t)strlen(p->trees));
    }
    Py_XDECREF(parts);
}

/* (f, specs, weights, captured, groups, the samples' leaves, their number, describe) */
static PyObject *bind_export_program(lw_scope *s, PyObject *const *args) {
    array_list specs = to_specs(s, args[1]), samples = to_arrays(s, args[5]);
    lw_export_options options = {.samples = samples.items, .sample_count = to_axis(s, args[6])};
    options.weights = to_weights(s, args[2], &options.weight_count);
    options.captured = to_weights(s, args[3], &options.captured_count);
    options.group_count = tuple_length(s, args[4]);
    options.groups = to_names(s, args[4], options.group_count);
    if (samples.count != options.sample_count * specs.count)
        scope_fail(s, LW_ERROR_VALUE, "export: a sample does not have an array for each spec");
    lw_program *p = export_routine(s, python_routine(args[0]), specs, &options, take_exception);
    if (p) add_description(s, p, args[7]);
    return wrap_handle(s, p, program_name);
}

/* Saving and loading */

static PyObject *bind_save_program(lw_scope *s, PyObject *const *args) {
    take_file_errno();
    const char *path = to_bytes(s, args[1]);
    lw_program_save(s, to_program(s, args[0]), path);
    raise_system_error(s, path);
    return NULL;
}

static PyObject *bind_load_program(lw_scope *s, PyObject *const *args) {
    take_file_errno();
    const char *path = to_bytes(s, args[0]);
    lw_program *p = lw_load_program(s, path);
    raise_system_error(s, path);
    return wrap_handle(s, p, program_name);
}

static PyObject *bind_program_to_bytes(lw_scope *s, PyObject *const *args) {
    size_t size;
    const char *bytes = lw_program_to_bytes(s, to_program(s, args[0]), &size);
    return bytes ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : NULL;
}

static PyObject *bind_program_from_bytes(lw_scope *s, PyObject *const *args) {
    char *bytes = NULL;
    Py_ssize_t size = 0;
    PyBytes_AsStringAndSize(args[0], &bytes, &size);
    python_ok(s);
    return wrap_handle(s, lw_program_from_bytes(s, bytes, (size_t)size), program_name);
}

/* Using */

static PyObject *bind_run_program(lw_scope *s, PyObject *const *args) {
    routine run = {saved_program_run, to_program(s, args[0])};
    return wrap_list(s, routine_run(s, run, to_arrays(s, args[1])));
}

static PyObject *bind_verify_program(lw_scope *s, PyObject *const *args) {
    lw_program_verify(s, to_program(s, args[0]));
    return NULL;
}

/* Takes the reference to `item`. */
static void store(lw_scope *s, PyObject *tuple, int index, PyObject *item) {
    if (item) PyTuple_SetItem(tuple, index, item);
    python_ok(s);
}

/* (dtype name, shape) for each. */
static PyObject *wrap_specs(lw_scope *s, int count, const lw_named_spec *specs) {
    PyObject *tuple = python_ok(s) ? PyTuple_New(count) : NULL;
    for (int i = 0; i < count && python_ok(s); i++)
        store(s, tuple, i,
              Py_BuildValue("sN", lw_dtype_name(specs[i].dtype),
                            wrap_shape(s, specs[i].rank, specs[i].shape)));
    return tuple;
}

/* (inputs, outputs, trees, the number of samples) */
static PyObject *bind_program_signature(lw_scope *s, PyObject *const *args) {
    const lw_program *p = to_program(s, args[0]);
    if (!p) return NULL;
    PyObject *inputs = wrap_specs(s, p->info.input_count, p->info.inputs);
    PyObject *outputs = wrap_specs(s, p->info.output_count, p->info.outputs);
    PyObject *all = python_ok(s)
                        ? Py_BuildValue("OOsi", inputs, outputs, p->trees, p->info.sample_count)
                        : NULL;
    Py_XDECREF(inputs);
    Py_XDECREF(outputs);
    return all;
}

/* (name, array, group or None) for each. */
static PyObject *bind_program_weights(lw_scope *s, PyObject *const *args) {
    const lw_program_info *info = lw_program_describe(to_program(s, args[0]));
    PyObject *tuple = scope_ok(s) ? PyTuple_New(info->weight_count) : NULL;
    for (int i = 0; i < info->weight_count && python_ok(s); i++) {
        const lw_weight *weight = &info->weights[i];
        store(s, tuple, i,
              Py_BuildValue("sNz", weight->name, wrap_array(s, weight->array), weight->group));
    }
    return tuple;
}

static PyObject *bind_program_groups(lw_scope *s, PyObject *const *args) {
    const lw_program_info *info = lw_program_describe(to_program(s, args[0]));
    PyObject *tuple = scope_ok(s) ? PyTuple_New(info->group_count) : NULL;
    for (int i = 0; i < info->group_count && python_ok(s); i++)
        store(s, tuple, i, PyUnicode_FromString(info->groups[i]));
    return tuple;
}

/* For the tests: (name, first version or 0, (attribute, form) for each) for each primitive. */
static PyObject *bind_saved_primitives(lw_scope *s, PyObject *const *args) {
    (void)args;
    int count = 0;
    while (registry[count]) count++;
    PyObject *all = PyTuple_New(count);
    for (int i = 0; i < count && python_ok(s); i++) {
        const field *fields = registry[i]->attributes.fields;
        int field_count = 0;
        while (fields && fields[field_count].name) field_count++;
        PyObject *forms = PyTuple_New(field_count);
        for (int k = 0; k < field_count && python_ok(s); k++)
            store(
                s, forms, k,
                Py_BuildValue("ss", fields[k].name, form_phrase(form_of_field(&fields[k])).chars));
        store(s, all, i, Py_BuildValue("siN", registry[i]->name, version_with(registry[i]), forms));
    }
    return all;
}

OBJECT_BINDING(export_program, 8)
OBJECT_BINDING(save_program, 2)
OBJECT_BINDING(load_program, 1)
OBJECT_BINDING(program_to_bytes, 1)
OBJECT_BINDING(program_from_bytes, 1)
OBJECT_BINDING(run_program, 2)
OBJECT_BINDING(verify_program, 1)
OBJECT_BINDING(program_signature, 1)
OBJECT_BINDING(program_weights, 1)
OBJECT_BINDING(program_groups, 1)
OBJECT_BINDING(saved_primitives, 0)

PyMethodDef program_functions[] = {
    METHOD(export_program, NULL),   METHOD(save_program, NULL),       METHOD(load_program, NULL),
    METHOD(program_to_bytes, NULL), METHOD(program_from_bytes, NULL), METHOD(run_program, NULL),
    METHOD(verify_program, NULL),   METHOD(program_signature, NULL),  METHOD(program_weights, NULL),
    METHOD(program_groups, NULL),   METHOD(saved_primitives, NULL),   {0}};
