/* SciPy as the provider of LAPACK and BLAS. Its Cython modules publish the address of each routine
 * in a capsule. */
#include "binding.h"

#include "base/checked.h"
#include "base/lapack/provider.h"
#include "base/lapack/threads.h"

static const char *const modules[] = {"scipy.linalg.cython_lapack", "scipy.linalg.cython_blas"};

static void *find_in_capsules(void *capsules, const char *name) {
    PyObject *capsule = PyDict_GetItemString(capsules, name);
    if (!capsule || !PyCapsule_CheckExact(capsule)) return NULL;
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
}

/* A new dictionary, or NULL with an exception. */
static PyObject *import_capsules(void) {
    PyObject *all = PyDict_New();
    for (int i = 0; all && i < COUNT_OF(modules); i++) {
        PyObject *some = package_attribute(modules[i], "__pyx_capi__");
        if (!some || PyDict_Update(all, some) < 0) Py_CLEAR(all);
        Py_XDECREF(some);
    }
    return all;
}

static void move_exception_into(phrase *fault) {
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyObject *text = PyObject_Str(exception ? exception : type);
    const char *chars = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    phrase_append(fault, "%s", chars ? chars : "it cannot be imported");
    PyErr_Clear();
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(exception);
    Py_XDECREF(traceback);
}

/* A SciPy that is missing or broken is passed over, but Ctrl-C during its import ends the call. */
static bool bind_scipy(lw_scope *s, lapack_library *library, phrase *fault) {
    PyGILState_STATE gil = PyGILState_Ensure();
    bool is_bound = false;
    if (python_ok(s)) {
        PyObject *capsules = import_capsules();
        if (capsules)
            is_bound = lapack_bind(library, find_in_capsules, capsules, fault);
        else if (PyErr_ExceptionMatches(PyExc_Exception))
            move_exception_into(fault);
        Py_XDECREF(capsules);
    }
    is_bound &= python_ok(s);
    PyGILState_Release(gil);
    return is_bound;
}

void lapack_init(void) {
    static const lapack_host scipy = {"SciPy", bind_scipy};
    lapack_set_host(&scipy);
    Py_AtExit(lapack_pause); /* daemon threads may still be in a kernel */
}

static PyObject *wrap_phrase(const phrase *text) { return PyUnicode_DecodeFSDefault(text->chars); }

/* The provider's origin, its file, its thread count or 0, and why others were passed over. */
static PyObject *bind_lapack_provider(lw_scope *s, PyObject *const *args) {
    (void)args;
    const lapack_provider *found = lapack_search(s);
    if (!found) return NULL;
    const lapack_library *library = &found->library;
    return Py_BuildValue("{s:z,s:N,s:i,s:N}", "origin", found->origin, "file",
                         wrap_phrase(&library->file), "threads",
                         library->get_threads ? library->get_threads() : 0, "passed_over",
                         wrap_phrase(&found->passed_over));
}

static PyObject *bind_set_lapack_policy(lw_scope *s, PyObject *const *args) {
    static const char *const names[] = {[LAPACK_WHERE_FASTER] = "where faster",
                                        [LAPACK_NEVER] = "never",
                                        [LAPACK_WHERE_ALLOWED] = "where allowed"};
    for (int i = 0; i < COUNT_OF(names) && PyUnicode_Check(args[0]); i++) {
        if (PyUnicode_CompareWithASCIIString(args[0], names[i]) != 0) continue;
        lapack_set_policy((lapack_policy)i);
        return NULL;
    }
    scope_fail(s, LW_ERROR_VALUE, "set_lapack_policy: choose \"%s\", \"%s\" or \"%s\"", names[0],
               names[1], names[2]);
    return NULL;
}

OBJECT_BINDING(lapack_provider, 0)
OBJECT_BINDING(set_lapack_policy, 1)

PyMethodDef lapack_functions[] = {
    METHOD(lapack_provider, NULL), METHOD(set_lapack_policy, NULL), {0}};
