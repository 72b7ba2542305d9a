/* The `lanewise` command, run from Python. */
#include "binding.h"

#include "command.h"

/* The callable gives a dictionary of facts, and a list of warnings, all as bytes. */
static void examine(const command_host *host, report *r) {
    PyObject *answer = PyObject_CallNoArgs(host->user), *facts, *warnings, *key, *value;
    report_group(r, "python");
    if (answer && PyArg_ParseTuple(answer, "O!O!", &PyDict_Type, &facts, &PyList_Type, &warnings)) {
        for (Py_ssize_t i = 0; PyDict_Next(facts, &i, &key, &value);)
            report_text(r, PyBytes_AsString(key), "%s", PyBytes_AsString(value));
        for (Py_ssize_t i = 0; i < PyList_Size(warnings); i++)
            report_finding(r, FINDING_WARNING, "%s", PyBytes_AsString(PyList_GetItem(warnings, i)));
    }
    if (PyErr_Occurred()) PyErr_WriteUnraisable(host->user);
    report_close(r);
    Py_XDECREF(answer);
}

/* (a tuple of arguments, the script, the examiner), with bytes for text. Gives the exit code. */
static PyObject *bind_run_command(lw_scope *s, PyObject *const *args) {
    Py_ssize_t count = PyTuple_Size(args[0]);
    char **arguments = python_ok(s) ? scope_allocate(s, count, sizeof *arguments) : NULL;
    for (Py_ssize_t i = 0; i < count && python_ok(s); i++)
        arguments[i] = PyBytes_AsString(PyTuple_GetItem(args[0], i));
    command_host python = {python_ok(s) ? PyBytes_AsString(args[1]) : NULL, examine, args[2]};
    return python_ok(s) ? PyLong_FromLong(command_main(&python, (int)count, arguments)) : NULL;
}

OBJECT_BINDING(run_command, 3)

PyMethodDef command_functions[] = {METHOD(run_command, NULL), {0}};
