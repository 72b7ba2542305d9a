/* The library's counted handles, as capsules that hold one reference. */
#include "binding.h"

static void release_handle(PyObject *capsule) {
    lw_release(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

PyObject *wrap_handle(lw_scope *s, void *handle, const char *name) {
    PyObject *capsule = python_ok(s) ? PyCapsule_New(handle, name, release_handle) : NULL;
    if (capsule) lw_retain(handle);
    return capsule;
}

void *to_handle(lw_scope *s, PyObject *capsule, const char *name) {
    void *handle = python_ok(s) ? PyCapsule_GetPointer(capsule, name) : NULL;
    return python_ok(s) ? handle : NULL;
}
