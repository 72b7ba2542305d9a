/* Python's buffer protocol, in both directions. */
#include "binding.h"

#include <string.h>

#include "array/foreign.h"

/* Import */

/* The struct module's letter gives the kind. The size comes from the buffer itself. */
static int dtype_of_format(const char *format, Py_ssize_t size) {
    bool is_complex = format[0] == 'Z';
    char letter = format[is_complex];
    if (!letter || format[is_complex + 1]) return DTYPE_COUNT;
    if (strchr("efd", letter)) return dtype_find(is_complex ? KIND_COMPLEX : KIND_FLOAT, size);
    if (strchr("bhilqn", letter)) return dtype_find(KIND_SIGNED, size);
    if (strchr("BHILQN", letter)) return dtype_find(KIND_UNSIGNED, size);
    return letter == '?' ? dtype_find(KIND_BOOL, size) : DTYPE_COUNT;
}

/* A consumer of DLPack can drop the last reference on any thread, and even after Python has ended.
 */
static void release_imported(void *view) {
    if (!Py_IsInitialized()) return;
    PyGILState_STATE state = PyGILState_Ensure();
    PyBuffer_Release(view);
    PyMem_Free(view);
    PyGILState_Release(state);
}

lw_array *import_buffer(lw_scope *s, PyObject *exporter) {
    _Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "Lanewise needs a 64-bit platform");
    Py_buffer *view = PyMem_Malloc(sizeof *view);
    if (!view || PyObject_GetBuffer(exporter, view, PyBUF_RECORDS_RO) < 0) {
        PyMem_Free(view);
        PyErr_Clear();
        return NULL;
    }
    const char *format = view->format ? view->format : "B";
    bool is_swapped = strspn(format, PY_LITTLE_ENDIAN ? ">!" : "<") > 0;
    int dtype = dtype_of_format(format + strspn(format, "@=<>!^"), view->itemsize);
    /* A NumPy date is a scalar, but offers its eight bytes as if they were numbers. */
    bool is_raw_scalar =
        view->ndim > 0 && !PySequence_Check(exporter) && PyObject_HasAttrString(exporter, "dtype");
    if (dtype == DTYPE_COUNT || is_raw_scalar) {
        release_imported(view);
        return NULL;
    }
    foreign_memory memory = {.data = view->buf,
                             .dtype = (lw_dtype)dtype,
                             .rank = view->ndim,
                             .shape = (const int64_t *)view->shape,
                             .strides = (const int64_t *)view->strides,
                             .is_byte_swapped = is_swapped,
                             .release = release_imported,
                             .user = view};
    return array_import(s, "asarray", &memory);
}

/* Export */

static const char *const formats[DTYPE_COUNT] = {
    [LW_BOOL] = "?",       [LW_INT8] = "b",       [LW_INT16] = "h",   [LW_INT32] = "i",
    [LW_INT64] = "l",      [LW_UINT8] = "B",      [LW_UINT16] = "H",  [LW_UINT32] = "I",
    [LW_UINT64] = "L",     [LW_FLOAT16] = "e",    [LW_FLOAT32] = "f", [LW_FLOAT64] = "d",
    [LW_COMPLEX64] = "Zf", [LW_COMPLEX128] = "Zd"};

static bool asks_for(int flags, int request) { return (flags & request) == request; }

static const char *reason_to_refuse(const lw_array *x, int flags) {
    if (x->value) return "a traced array has no values";
    if (x->device) return "the array is on a GPU";
    if (asks_for(flags, PyBUF_WRITABLE)) return "Lanewise arrays are read-only";
    if (!formats[x->dtype]) return "the buffer protocol has no bfloat16";
    bool needs_rows = !asks_for(flags, PyBUF_STRIDES) || asks_for(flags, PyBUF_C_CONTIGUOUS) ||
                      asks_for(flags, PyBUF_ANY_CONTIGUOUS);
    bool needs_columns = asks_for(flags, PyBUF_F_CONTIGUOUS);
    if (((needs_rows || needs_columns) && !array_is_row_major(x)) || (needs_columns && x->rank > 1))
        return "the array is not contiguous in that order";
    return NULL;
}

int export_buffer(PyObject *self, Py_buffer *view, int flags) {
    lw_array *x = array_of(self);
    if (x->value) { /* as it has while its elements are lent out */
        lw_scope s;
        open_scope(&s);
        to_array(&s, self);
        view->obj = NULL;
        if (close_with_status(&s) < 0) return -1;
    }
    const char *reason = reason_to_refuse(x, flags);
    if (reason) {
        view->obj = NULL;
        PyErr_SetString(PyExc_BufferError, reason);
        return -1;
    }
    bool has_shape = asks_for(flags, PyBUF_ND);
    *view = (Py_buffer){.buf = x->data,
                        .obj = Py_NewRef(self),
                        .len = array_bytes(x),
                        .itemsize = dtype_size(x->dtype),
                        .readonly = 1,
                        .ndim = has_shape ? x->rank : 1,
                        .format = asks_for(flags, PyBUF_FORMAT) ? (char *)formats[x->dtype] : NULL,
                        .shape = has_shape ? (Py_ssize_t *)x->shape : NULL,
                        .strides = asks_for(flags, PyBUF_STRIDES) ? (Py_ssize_t *)x->strides : NULL,
                        .internal = object_retain(&x->header)};
    return 0;
}

void release_exported_buffer(PyObject *self, Py_buffer *view) {
    (void)self;
    lw_release(view->internal);
}
