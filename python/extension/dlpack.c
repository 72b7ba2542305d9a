/* DLPack capsules. A consumer renames the capsule when it takes the tensor over. */
#include "binding.h"

#include "array/dlpack.h"

static const char versioned_name[] = "dltensor_versioned", legacy_name[] = "dltensor";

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
    return is_versioned ? lw_from_dlpack(s, tensor) : array_from_legacy_dlpack(s, tensor);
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

/* (array, versioned, copy), where copy is None for "if need be". */
static PyObject *bind_to_capsule(lw_scope *s, PyObject *const *args) {
    lw_array *x = to_array(s, args[0]);
    bool is_versioned = to_flag(s, args[1]), must_copy = to_flag(s, args[2]);
    if (!array_check_concrete(s, "__dlpack__", x)) return NULL;
    bool copies = must_copy || !can_be_shared(x);
    if (copies && args[2] == Py_False)
        return PyErr_Format(PyExc_BufferError, "these strides cannot be exported without a copy");
    if (copies) x = lw_copy(s, x);
    void *tensor = is_versioned ? (void *)lw_to_dlpack(s, x) : array_to_legacy_dlpack(s, x);
    if (!tensor) return NULL;
    if (is_versioned && copies) ((dlpack_versioned *)tensor)->flags = DLPACK_IS_COPY;
    PyObject *capsule =
        PyCapsule_New(tensor, is_versioned ? versioned_name : legacy_name, delete_unless_used);
    if (!capsule) delete_tensor(tensor, is_versioned);
    return capsule;
}

ARRAY_BINDING(from_capsule, 1)
OBJECT_BINDING(to_capsule, 3)

PyMethodDef dlpack_functions[] = {METHOD(from_capsule, NULL), METHOD(to_capsule, NULL), {0}};
