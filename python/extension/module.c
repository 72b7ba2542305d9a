/* lanewise._core: the module, and the settings of the process. */
#include "binding.h"

#include "base/checked.h"
#include "devices/cpu/isa.h"

static PyObject *bind_get_num_threads(lw_scope *s, PyObject *const *args) {
    (void)s, (void)args;
    return PyLong_FromLong(lw_get_num_threads());
}

static PyObject *bind_set_num_threads(lw_scope *s, PyObject *const *args) {
    lw_set_num_threads(s, to_axis(s, args[0]));
    return NULL;
}

static PyObject *bind_get_isa(lw_scope *s, PyObject *const *args) {
    (void)args;
    return PyUnicode_FromString(isa_current(s)->name);
}

static PyObject *bind_set_isa(lw_scope *s, PyObject *const *args) {
    const char *name = to_text(s, args[0]);
    if (scope_ok(s)) isa_select(s, name);
    return NULL;
}

static PyObject *bind_available_isas(lw_scope *s, PyObject *const *args) {
    (void)args;
    int count = 0;
    while (isa_available(count)) count++;
    PyObject *names = PyTuple_New(count);
    for (int i = 0; i < count && python_ok(s); i++)
        PyTuple_SetItem(names, i, PyUnicode_FromString(isa_available(i)->name));
    return names;
}

OBJECT_BINDING(get_num_threads, 0)
OBJECT_BINDING(set_num_threads, 1)
OBJECT_BINDING(get_isa, 0)
OBJECT_BINDING(set_isa, 1)
OBJECT_BINDING(available_isas, 0)

static PyMethodDef settings[] = {
    METHOD(get_num_threads,
           "get_num_threads($module, /)\n--\n\nThe most threads that one call uses."),
    METHOD(set_num_threads, "set_num_threads($module, count, /)\n--\n\n"
                            "Set the most threads that one call uses, the caller's included."),
    METHOD(get_isa, NULL),
    METHOD(set_isa, NULL),
    METHOD(available_isas, NULL),
    {0}};

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "lanewise._core", NULL, -1, settings};
    PyMethodDef *const tables[] = {
        array_functions,       control_functions,   graph_functions,  dlpack_functions,
        elementwise_functions, extra_functions,     linalg_functions, random_functions,
        searching_functions,   transform_functions, system_functions, matrix_functions,
        lapack_functions,      dim_functions,       jit_functions,    device_functions,
        driver_functions,      command_functions,   file_functions,   program_functions,
        queue_functions,       task_functions,      amp_functions,    optim_functions,
        nn_functions,          ragged_functions,    dist_functions};
    lapack_init();
    drivers_init();
    PyObject *module = PyModule_Create(&definition);
    bool ok = module && scopes_init() && to_array_init() && array_type_init(module) &&
              PyModule_AddStringConstant(module, "version", lw_version()) == 0;
    for (int i = 0; ok && i < COUNT_OF(tables); i++)
        ok = PyModule_AddFunctions(module, tables[i]) == 0;
    if (!ok) Py_CLEAR(module);
    return module;
}
