/* Where arrays live. */
#include "binding.h"

#include "graph/host.h"

static PyObject *bind_device_count(lw_scope *s, PyObject *const *args) {
    return PyLong_FromLong(lw_device_count(to_text(s, args[0])));
}

static PyObject *bind_device_of(lw_scope *s, PyObject *const *args) {
    return PyUnicode_FromString(lw_array_device(to_array(s, args[0])));
}

static lw_array *bind_to_device(lw_scope *s, PyObject *const *args) {
    return lw_to_device(s, to_array(s, args[0]), to_text(s, args[1]));
}

/* For reading values, which no trace records. */
static lw_array *bind_on_host(lw_scope *s, PyObject *const *args) {
    lw_array *x = to_array(s, args[0]);
    return array_check_concrete(s, "conversion to NumPy", x) ? on_host(s, x) : poison;
}

static PyObject *bind_block_until_ready(lw_scope *s, PyObject *const *args) {
    lw_block_until_ready(s, to_array(s, args[0]));
    return NULL;
}

OBJECT_BINDING(device_count, 1)
OBJECT_BINDING(device_of, 1)
ARRAY_BINDING(to_device, 2)
ARRAY_BINDING(on_host, 1)
OBJECT_BINDING(block_until_ready, 1)

PyMethodDef device_functions[] = {METHOD(device_count, NULL),      METHOD(device_of, NULL),
                                  METHOD(to_device, NULL),         METHOD(on_host, NULL),
                                  METHOD(block_until_ready, NULL), {0}};
