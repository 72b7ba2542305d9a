/* What the files of the extension share.
 *
 * A call from Python opens a scope on the stack, converts its arguments, calls the library and
 * closes the scope. Converters follow the library's own rule: after an error, Python's or ours,
 * they do nothing and return something harmless. So a binding has no checks. */
#ifndef LANEWISE_PYTHON_BINDING_H
#define LANEWISE_PYTHON_BINDING_H

#include <Python.h>

#include "array/list.h"
#include "graph/function.h"
#include "lanewise/lanewise.h"

/* scopes.c */

bool scopes_init(void);
void open_scope(lw_scope *s);
/* Each closes the scope, and raises its error or returns a new reference. */
PyObject *close_with_object(lw_scope *s, PyObject *result); /* takes the reference; NULL is None */
PyObject *close_with_array(lw_scope *s, lw_array *result);
/* The same for a slot that returns 0 or -1. */
int close_with_status(lw_scope *s);

/* Makes a pending Python exception the scope's error. Returns whether the scope is still good. */
bool python_ok(lw_scope *s);
/* Takes the reference to `item`, also after an error. NULL adds nothing. */
void append_new(lw_scope *s, PyObject *list, PyObject *item);
/* A new reference to `name` in a module of the package. */
PyObject *package_attribute(const char *module, const char *name);

/* Defines the METH_FASTCALL function py_NAME from `TYPE bind_NAME(s, args)`. */
#define BINDING(name, argument_count, closer)                                                      \
    static PyObject *py_##name(PyObject *module, PyObject *const *args, Py_ssize_t count) {        \
        (void)module;                                                                              \
        if (count != (argument_count)) return wrong_count(#name, argument_count, count);           \
        lw_scope s;                                                                                \
        open_scope(&s);                                                                            \
        return closer(&s, bind_##name(&s, args));                                                  \
    }
#define ARRAY_BINDING(name, argument_count) BINDING(name, argument_count, close_with_array)
#define OBJECT_BINDING(name, argument_count) BINDING(name, argument_count, close_with_object)
#define METHOD(name, doc)                                                                          \
    { #name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, doc }

PyObject *wrong_count(const char *name, int wanted, Py_ssize_t given);

/* array_type.c */

typedef struct {
    PyObject ob_base;
    lw_array *array; /* holds a reference */
} array_object;

extern PyTypeObject *array_type;
bool array_type_init(PyObject *module);

static inline bool is_array_object(PyObject *x) { return Py_TYPE(x) == array_type; }
/* Its elements may be lent out, so read those only through to_array. */
static inline lw_array *array_of(PyObject *x) { return ((array_object *)x)->array; }

/* New references, or NULL with the scope failed. */
PyObject *wrap_array(lw_scope *s, lw_array *x);
/* These two let a traced number stay one. */
PyObject *wrap_arrays(lw_scope *s, int count, lw_array *const *arrays); /* a tuple */
static inline PyObject *wrap_list(lw_scope *s, array_list arrays) {
    return wrap_arrays(s, arrays.count, arrays.items);
}

/* to_array.c */

bool to_array_init(void);
/* Python numbers become literals. */
lw_array *to_array(lw_scope *s, PyObject *x);
static inline lw_array *to_optional_array(lw_scope *s, PyObject *x) {
    return x == Py_None ? NULL : to_array(s, x);
}
lw_array *to_array_of(lw_scope *s, PyObject *x, lw_dtype dtype);
/* Values to be stored as `dtype`. A list goes straight to that, with nothing lost on the way. */
static inline lw_array *to_values_for(lw_scope *s, PyObject *x, lw_dtype dtype) {
    return PyList_Check(x) || PyTuple_Check(x) ? to_array_of(s, x, dtype) : to_array(s, x);
}
/* Whether to_array has a chance, for operators to decide on NotImplemented. */
bool is_array_like(PyObject *x);

array_list to_arrays(lw_scope *s, PyObject *tuple);
/* The same, with NULL for None. */
array_list to_optional_arrays(lw_scope *s, PyObject *tuple);

/* arguments.c */

typedef struct {
    int count;
    lw_dim items[LW_MAX_RANK];
} shape_argument;

typedef struct {
    int count;
    int items[LW_MAX_RANK];
} axes_argument;

/* Numbers beyond 2^62 either way stop there: no size is as large, and none is then a symbol. */
int64_t to_integer(lw_scope *s, PyObject *x);
int to_axis(lw_scope *s, PyObject *x);
double to_real(lw_scope *s, PyObject *x);
bool to_flag(lw_scope *s, PyObject *x);
/* UTF-8 that lasts as long as `x`. */
const char *to_text(lw_scope *s, PyObject *x);
/* The same for a bytes object, in which a null character is an error. */
const char *to_bytes(lw_scope *s, PyObject *x);
int tuple_length(lw_scope *s, PyObject *tuple);
/* From the code that the package's own wrappers pass. */
lw_dtype to_dtype(lw_scope *s, PyObject *code);
/* Each takes one integer or a sequence. None gives LW_ALL_AXES. */
shape_argument to_shape(lw_scope *s, PyObject *x);
axes_argument to_axes(lw_scope *s, PyObject *x);
/* Arrays without contents, from a tuple of (dtype code, shape). */
array_list to_specs(lw_scope *s, PyObject *tuple);
/* For messages. */
phrase type_phrase(PyObject *x);

/* handles.c */

/* A capsule with its own reference to a counted handle, and the handle that it lends. Both are NULL
 * on error. The name must last for ever. */
PyObject *wrap_handle(lw_scope *s, void *handle, const char *name);
void *to_handle(lw_scope *s, PyObject *capsule, const char *name);

/* routines.c */

/* A Python function from a tuple of arrays to a tuple of what converts to arrays. The routine
 * borrows it, and the function holds it. */
routine python_routine(PyObject *callable);
lw_function *python_function(lw_scope *s, PyObject *callable);
/* The Python function that a counted object holds, if it is one of those; or NULL. */
PyObject *callable_in(const object *x);

/* shadows.c */

/* A type that the garbage collector knows, and that only C makes. */
PyTypeObject *collected_type(const char *name, size_t size, traverseproc traverse,
                             destructor deallocate);
/* A new reference to what shows the collector the Python functions in a program. Keep it for as
 * long as one reference to the program, and in the same object. */
PyObject *shadow_of_program(lw_scope *s, object *compiled);

/* linalg.c */

/* From the three arguments (with_status, tol, max_sweeps). `status` stays NULL unless it is wanted.
 */
lw_linalg_options to_linalg_options(lw_scope *s, PyObject *const *args, lw_array **status);
/* A tuple. `results` ends with the status, or with NULL in its place. */
PyObject *wrap_results(lw_scope *s, int factor_count, lw_array *const *results);
/* The whole binding of a function that has one result, and no option of its own. */
PyObject *one_result(lw_scope *s, PyObject *const *args,
                     lw_array *(*f)(lw_scope *, lw_array *, const lw_linalg_options *));

/* files.c */

/* Raises FileNotFoundError and its kin, where the scope's own error would be a plain OSError. */
void raise_system_error(const lw_scope *s, const char *path);

/* lapack.c */

void lapack_init(void);

/* drivers.c */

void drivers_init(void);

/* buffers.c and dlpack.c */

lw_array *import_buffer(lw_scope *s, PyObject *exporter); /* NULL if it will not give one */
int export_buffer(PyObject *self, Py_buffer *view, int flags);
void release_exported_buffer(PyObject *self, Py_buffer *view);

/* The module's functions, one table to a file. */
extern PyMethodDef array_functions[], control_functions[], graph_functions[], dlpack_functions[],
    elementwise_functions[], extra_functions[], linalg_functions[], random_functions[],
    searching_functions[], system_functions[], matrix_functions[], lapack_functions[],
    dim_functions[], jit_functions[], device_functions[], driver_functions[], command_functions[],
    transform_functions[], file_functions[], program_functions[], queue_functions[],
    task_functions[], amp_functions[], optim_functions[], nn_functions[], ragged_functions[],
    dist_functions[];

#endif
