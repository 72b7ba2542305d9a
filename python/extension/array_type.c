/* The Array type: its attributes and operators. lanewise._methods adds the methods. */
#include "subscript.h"

#include "dims.h"
#include "ops/literal.h"

PyTypeObject *array_type;
static PyObject *dtype_objects; /* a tuple, by lw_dtype */

/* An Array has a firm dtype, unless it stands for a Python number that is being traced. */
static PyObject *wrap_as_it_is(lw_scope *s, lw_array *x) {
    if (scope_ok(s) && x->is_literal && !is_traced_number(x)) x = lw_astype(s, x, x->dtype);
    if (!scope_ok(s)) return NULL;
    array_object *wrapped = PyObject_New(array_object, array_type);
    if (wrapped)
        wrapped->array = (lw_array *)object_retain(&x->header);
    else
        python_ok(s);
    return (PyObject *)wrapped;
}

PyObject *wrap_array(lw_scope *s, lw_array *x) {
    return wrap_as_it_is(s, scope_ok(s) && x->is_literal ? lw_astype(s, x, x->dtype) : x);
}

PyObject *wrap_arrays(lw_scope *s, int count, lw_array *const *arrays) {
    PyObject *tuple = scope_ok(s) ? PyTuple_New(count) : NULL;
    for (int i = 0; i < count && python_ok(s); i++)
        PyTuple_SetItem(tuple, i, wrap_as_it_is(s, arrays[i]));
    if (!python_ok(s)) Py_CLEAR(tuple);
    return tuple;
}

static void deallocate(PyObject *self) {
    lw_release(array_of(self));
    PyObject_Free(self);
    Py_DECREF((PyObject *)array_type);
}

/* Attributes */

static PyObject *get_shape(PyObject *self, void *unused) {
    (void)unused;
    lw_scope s;
    open_scope(&s);
    return close_with_object(&s, wrap_shape(&s, array_of(self)->rank, array_of(self)->shape));
}

static PyObject *get_ndim(PyObject *self, void *unused) {
    (void)unused;
    return PyLong_FromLong(array_of(self)->rank);
}

static PyObject *get_dtype(PyObject *self, void *unused) {
    (void)unused;
    return Py_XNewRef(PyTuple_GetItem(dtype_objects, array_of(self)->dtype));
}

static PyGetSetDef attributes[] = {{"shape", get_shape, NULL, "The size of each axis."},
                                   {"ndim", get_ndim, NULL, "The number of axes."},
                                   {"dtype", get_dtype, NULL, "The type of the elements."},
                                   {0}};

/* Operators */

/* Python's operators make a number of numbers, and that holds for traced ones too. */
static PyObject *close_with_result(lw_scope *s, lw_array *result, bool of_numbers) {
    return close_with_object(s,
                             wrap_as_it_is(s, of_numbers ? as_traced_number(s, result) : result));
}

/* Among Python's numbers, a bool counts as an integer. */
static lw_array *as_number(lw_scope *s, lw_array *x) {
    bool is_bool = x->is_literal && x->dtype == LW_BOOL;
    return is_bool ? as_traced_number(s, lw_astype(s, x, LW_INT64)) : x;
}

/* Where Python would raise, or make a float of two integers, the result here would be a wrong one.
 */
static lw_array *among_numbers(lw_scope *s, binary_function f, lw_array *x, lw_array *y) {
    if (f == lw_bitwise_and || f == lw_bitwise_or || f == lw_bitwise_xor) return f(s, x, y);
    x = as_number(s, x);
    y = as_number(s, y);
    bool integers = dtype_is(x->dtype, KINDS_INTEGER) && dtype_is(y->dtype, KINDS_INTEGER);
    if (integers && f == lw_pow)
        lw_check(s, lw_greater_equal(s, y, lw_int(s, 0)),
                 "a traced integer is raised to a negative power; make the base a float");
    if (integers && (f == lw_floor_divide || f == lw_remainder))
        lw_check(s, lw_not_equal(s, y, lw_int(s, 0)), "a traced integer is divided by zero");
    return f(s, x, y);
}

static PyObject *unary_operator(lw_array *(*f)(lw_scope *, lw_array *), PyObject *self) {
    lw_scope s;
    open_scope(&s);
    lw_array *x = to_array(&s, self);
    lw_array *operand = f == lw_bitwise_invert ? x : as_number(&s, x);
    return close_with_result(&s, f(&s, operand), x->is_literal);
}

static PyObject *binary_operator(binary_function f, PyObject *left, PyObject *right) {
    if (!is_array_like(left) || !is_array_like(right)) Py_RETURN_NOTIMPLEMENTED;
    lw_scope s;
    open_scope(&s);
    lw_array *x = to_array(&s, left), *y = to_array(&s, right);
    bool of_numbers = x->is_literal && y->is_literal;
    return close_with_result(&s, of_numbers ? among_numbers(&s, f, x, y) : f(&s, x, y), of_numbers);
}

#define UNARY_OPERATORS(X)                                                                         \
    X(negative, negative) X(positive, positive) X(absolute, abs) X(invert, bitwise_invert)

#define BINARY_OPERATORS(X)                                                                        \
    X(add, add, "+=")                                                                              \
    X(subtract, subtract, "-=")                                                                    \
    X(multiply, multiply, "*=")                                                                    \
    X(true_divide, divide, "/=")                                                                   \
    X(floor_divide, floor_divide, "//=")                                                           \
    X(remainder, remainder, "%=")                                                                  \
    X(matrix_multiply, matmul, "@=")                                                               \
    X(and, bitwise_and, "&=")                                                                      \
    X(or, bitwise_or, "|=")                                                                        \
    X(xor, bitwise_xor, "^=")                                                                      \
    X(lshift, bitwise_left_shift, "<<=")                                                           \
    X(rshift, bitwise_right_shift, ">>=")

#define DEFINE_UNARY(slot, f)                                                                      \
    static PyObject *operator_##slot(PyObject *x) { return unary_operator(lw_##f, x); }
#define DEFINE_BINARY(slot, f, symbol)                                                             \
    static PyObject *operator_##slot(PyObject *x, PyObject *y) {                                   \
        return binary_operator(lw_##f, x, y);                                                      \
    }                                                                                              \
    static PyObject *assign_##slot(PyObject *x, PyObject *y) {                                     \
        return array_assign_operation(symbol, lw_##f, x, y);                                       \
    }
#define UNARY_SLOT(slot, f) {Py_nb_##slot, operator_##slot},
#define BINARY_SLOTS(slot, f, symbol)                                                              \
    {Py_nb_##slot, operator_##slot}, {Py_nb_inplace_##slot, assign_##slot},

UNARY_OPERATORS(DEFINE_UNARY)
BINARY_OPERATORS(DEFINE_BINARY)

static PyObject *operator_power(PyObject *x, PyObject *y, PyObject *modulus) {
    if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
    return binary_operator(lw_pow, x, y);
}

static PyObject *assign_power(PyObject *x, PyObject *y, PyObject *modulus) {
    if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
    return array_assign_operation("**=", lw_pow, x, y);
}

binary_function array_comparison(int relation) {
    static const binary_function functions[] = {
        [Py_LT] = lw_less,      [Py_LE] = lw_less_equal, [Py_EQ] = lw_equal,
        [Py_NE] = lw_not_equal, [Py_GT] = lw_greater,    [Py_GE] = lw_greater_equal};
    return functions[relation];
}

static PyObject *compare(PyObject *x, PyObject *y, int relation) {
    return binary_operator(array_comparison(relation), x, y);
}

static PyType_Slot slots[] = {
    {Py_tp_doc, "An array of numbers. Make one with asarray, zeros, arange and their kin."},
    {Py_tp_dealloc, deallocate},
    {Py_tp_getset, attributes},
    {Py_tp_richcompare, compare},
    {Py_mp_subscript, array_subscript},
    {Py_mp_ass_subscript, array_assign_subscript},
    {Py_bf_getbuffer, export_buffer},
    {Py_bf_releasebuffer, release_exported_buffer},
    {Py_nb_power, operator_power},
    {Py_nb_inplace_power, assign_power},
    UNARY_OPERATORS(UNARY_SLOT) BINARY_OPERATORS(BINARY_SLOTS){0}};

bool array_type_init(PyObject *module) {
    static PyType_Spec spec = {"lanewise.Array", sizeof(array_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    dtype_objects = package_attribute("lanewise._dtypes", "ALL");
    array_type = dtype_objects ? (PyTypeObject *)PyType_FromSpec(&spec) : NULL;
    return array_type && PyModule_AddType(module, array_type) == 0 && dim_type_init(module);
}
