/* DLPack capsules. A consumer renames the capsule when it takes the tensor over. */
#include "binding.h"

#include "array/dlpack.h"
#include "devices/gpu/cuda/interop.h"
#include "graph/host.h"

static const char versioned_name[] = "dltensor_versioned", legacy_name[] = "dltensor";

/* The producer was told our stream, and has ordered its own work before it. */
static lw_array *bind_from_capsule(lw_scope *s, PyObject *const *args) {
    PyObject *capsule = args[0];
    bool is_versioned = PyCapsule_IsValid(capsule, versioned_name);
    if (!is_versioned && !PyCapsule_IsValid(capsule, legacy_name)) {
        scope_fail(s, LW_ERROR_TYPE,
                   "from_dlpack: __dlpack__ did not give an unused DLPack capsule");
        return poison;
    }
    void *tensor = PyCapsule_GetPointer(capsule, is_versioned ? versioned_name : legacy_name);
    PyCapsule_SetName(capsule, is_versioned ? "used_dltensor_versioned" : "used_dltensor");
    return is_versioned ? lw_from_dlpack_on_stream(s, tensor, DLPACK_NO_STREAM)
                        : array_from_legacy_dlpack(s, tensor, DLPACK_NO_STREAM);
}

static void delete_tensor(void *tensor, bool is_versioned) {
    if (is_versioned)
        ((dlpack_versioned *)tensor)->deleter(tensor);
    else
        ((dlpack_legacy *)tensor)->deleter(tensor);
}

static void delete_unless_used(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name))
        delete_tensor(PyCapsule_GetPointer(capsule, versioned_name), true);
    else if (PyCapsule_IsValid(capsule, legacy_name))
        delete_tensor(PyCapsule_GetPointer(capsule, legacy_name), false);
}

/* DLPack allows negative strides, but they abort PyTorch. */
static bool can_be_shared(const lw_array *x) {
    for (int i = 0; i < x->rank; i++)
        if (x->strides[i] < 0 || x->strides[i] % dtype_size(x->dtype) != 0) return false;
    return true;
}

/* (array, versioned, copy, stream, to the CPU), where copy is None for "if need be". */
static PyObject *bind_to_capsule(lw_scope *s, PyObject *const *args) {
    lw_array *x = to_array(s, args[0]);
    intptr_t stream = to_integer(s, args[3]);
    bool is_versioned = to_flag(s, args[1]), must_copy = to_flag(s, args[2]);
    if (!array_check_concrete(s, "__dlpack__", x)) return NULL;
    bool moves = x->device && to_flag(s, args[4]);
    if (moves && args[2] == Py_False)
        return PyErr_Format(PyExc_BufferError,
                            "an array on a GPU cannot reach the CPU without a copy");
    if (moves) x = on_host(s, x);
    bool copies = (must_copy && !moves) || !can_be_shared(x);
    if (copies && args[2] == Py_False)
        return PyErr_Format(PyExc_BufferError, "these strides cannot be exported without a copy");
    if (copies) x = lw_copy(s, x);
    void *tensor = is_versioned ? (void *)lw_to_dlpack_on_stream(s, x, stream)
                                : array_to_legacy_dlpack(s, x, stream);
    if (!tensor) return NULL;
    if (is_versioned && (copies || moves)) ((dlpack_versioned *)tensor)->flags = DLPACK_IS_COPY;
    PyObject *capsule =
        PyCapsule_New(tensor, is_versioned ? versioned_name : legacy_name, delete_unless_used);
    if (!capsule) delete_tensor(tensor, is_versioned);
    return capsule;
}

static PyObject *bind_cuda_stream(lw_scope *s, PyObject *const *args) {
    return PyLong_FromLongLong(dlpack_own_stream(s, to_axis(s, args[0])));
}

/* (an array on a CUDA device, the stream that goes first, the stream that waits for it) */
static PyObject *bind_order_streams(lw_scope *s, PyObject *const *args) {
    const device *d = to_array(s, args[0])->device;
    void *earlier = PyLong_AsVoidPtr(args[1]);
    void *later = python_ok(s) ? PyLong_AsVoidPtr(args[2]) : NULL;
    if (python_ok(s) && d && d->kind == DEVICE_CUDA) cuda_order_streams(s, d, earlier, later);
    return NULL;
}

/* (dtype, shape): row-major memory on the host, not cleared, for a bridge to fill and hand over. */
static lw_array *bind_allocate(lw_scope *s, PyObject *const *args) {
    lw_dtype dtype = to_dtype(s, args[0]);
    shape_argument shape = to_shape(s, args[1]);
    if (!scope_ok(s) || !shape_check(s, "allocate", shape.count, shape.items)) return poison;
    return host_array(s, dtype, shape.count, shape.items);
}

ARRAY_BINDING(allocate, 2)
ARRAY_BINDING(from_capsule, 1)
OBJECT_BINDING(to_capsule, 5)
OBJECT_BINDING(cuda_stream, 1)
OBJECT_BINDING(order_streams, 3)

PyMethodDef dlpack_functions[] = {METHOD(allocate, NULL),      METHOD(from_capsule, NULL),
                                  METHOD(to_capsule, NULL),    METHOD(cuda_stream, NULL),
                                  METHOD(order_streams, NULL), {0}};
