/* The Dim type. lanewise._symbolic adds pickling and the undecided comparison.
 *
 * Interning each partial sum of `a + b + c + ...` would be quadratic. So a long sum is pending: a
 * list of its addends, which shares its beginning with the sums before it, and becomes one
 * expression when something asks for its value. */
#include "dims.h"

#include "shape/terms.h"
#include "subscript.h"

typedef struct dim_object {
    PyObject ob_base;
    struct dim_object *prefix; /* holds a reference; NULL unless it is pending */
    lw_dim last;               /* what it adds to the prefix */
    int64_t term_count;        /* at most */
    uint64_t fingerprint;
} dim_object;

PyTypeObject *dim_type;

static PyObject *dim_new(lw_scope *s, dim_object *prefix, lw_dim last) {
    dim_object *self = scope_ok(s) ? PyObject_New(dim_object, dim_type) : NULL;
    if (!self) {
        python_ok(s);
        return NULL;
    }
    self->prefix = (dim_object *)Py_XNewRef((PyObject *)prefix);
    self->last = last;
    self->term_count = term_count(last) + (prefix ? prefix->term_count : 0);
    self->fingerprint = dim_fingerprint(last) + (prefix ? prefix->fingerprint : 0);
    return (PyObject *)self;
}

/* In a loop, since a list can be longer than the stack is deep. */
static void drop_prefix(dim_object *self) {
    dim_object *link = self->prefix;
    self->prefix = NULL;
    while (link) {
        dim_object *next = NULL;
        if (Py_REFCNT((PyObject *)link) == 1) {
            next = link->prefix;
            link->prefix = NULL;
        }
        Py_DECREF((PyObject *)link);
        link = next;
    }
}

static void deallocate(PyObject *self) {
    drop_prefix((dim_object *)self);
    PyObject_Free(self);
    Py_DECREF((PyObject *)dim_type);
}

static lw_dim settle(lw_scope *s, dim_object *self) {
    if (!self->prefix) return self->last;
    int64_t count = 0, filled = 0;
    for (const dim_object *link = self; link; link = link->prefix) count++;
    lw_dim *addends = scope_allocate(s, count, sizeof *addends);
    if (!addends) return 0;
    for (const dim_object *link = self; link; link = link->prefix)
        addends[count - ++filled] = link->last;
    lw_dim sum = dim_sum(s, count, addends);
    if (!scope_ok(s)) return 0;
    drop_prefix(self);
    self->term_count = term_count(sum);
    self->fingerprint = dim_fingerprint(sum);
    return self->last = sum;
}

/* Conversions */

lw_dim to_dim(lw_scope *s, PyObject *x) {
    return scope_ok(s) && is_dim_object(x) ? settle(s, (dim_object *)x) : to_integer(s, x);
}

lw_dim to_exact_dim(lw_scope *s, PyObject *x) {
    if (!scope_ok(s) || is_dim_object(x)) return to_dim(s, x);
    int overflow;
    int64_t number = PyLong_AsLongLongAndOverflow(x, &overflow);
    if (python_ok(s) && (overflow || dim_is_symbolic(number)))
        scope_fail(s, LW_ERROR_VALUE, "a size does not fit in 64 bits");
    return scope_ok(s) ? number : 0;
}

static bool extends(PyObject *longer, PyObject *shorter) {
    return is_dim_object(longer) && (PyObject *)((dim_object *)longer)->prefix == shorter;
}

lw_dim to_dim_difference(lw_scope *s, PyObject *a, PyObject *b) {
    if (a == b) return 0;
    return extends(b, a) ? ((dim_object *)b)->last
                         : dim_subtract(s, to_exact_dim(s, b), to_exact_dim(s, a));
}

PyObject *wrap_dim(lw_scope *s, lw_dim d) {
    if (dim_is_symbolic(d)) return dim_new(s, NULL, d);
    PyObject *number = scope_ok(s) ? PyLong_FromLongLong(d) : NULL;
    if (!number) python_ok(s);
    return number;
}

PyObject *wrap_shape(lw_scope *s, int rank, const lw_dim *shape) {
    PyObject *tuple = scope_ok(s) ? PyTuple_New(rank) : NULL;
    for (int i = 0; tuple && i < rank; i++) PyTuple_SetItem(tuple, i, wrap_dim(s, shape[i]));
    if (!python_ok(s)) Py_CLEAR(tuple);
    return tuple;
}

/* Arithmetic */

static int64_t terms_in(PyObject *x) {
    return is_dim_object(x) ? ((dim_object *)x)->term_count : 0;
}

static PyObject *plus(lw_scope *s, PyObject *x, lw_dim addend) {
    dim_object *self = (dim_object *)x;
    bool can_wait = terms_in(x) + term_count(addend) > SHORT_SUM && is_dim_object(x) &&
                    self->fingerprint + dim_fingerprint(addend) != 0;
    return can_wait ? dim_new(s, self, addend)
                    : wrap_dim(s, dim_add(s, to_exact_dim(s, x), addend));
}

static PyObject *sum_of(lw_scope *s, PyObject *x, PyObject *y) {
    bool swaps = terms_in(y) > terms_in(x);
    return plus(s, swaps ? y : x, to_exact_dim(s, swaps ? x : y));
}

static PyObject *difference_of(lw_scope *s, PyObject *x, PyObject *y) {
    if (extends(x, y)) return wrap_dim(s, to_dim_difference(s, y, x));
    return plus(s, x, dim_multiply(s, to_exact_dim(s, y), -1));
}

static PyObject *product_of(lw_scope *s, PyObject *x, PyObject *y) {
    return wrap_dim(s, dim_multiply(s, to_exact_dim(s, x), to_exact_dim(s, y)));
}

static PyObject *quotient_of(lw_scope *s, PyObject *x, PyObject *y) {
    return wrap_dim(s, dim_divide(s, to_exact_dim(s, x), to_exact_dim(s, y)));
}

static PyObject *remainder_of(lw_scope *s, PyObject *x, PyObject *y) {
    return wrap_dim(s, dim_remainder(s, to_exact_dim(s, x), to_exact_dim(s, y)));
}

static PyObject *fail_as_number(lw_scope *s, PyObject *self, const char *use) {
    scope_fail(s, LW_ERROR_TYPE,
               "size %s is symbolic, so it cannot %s. It can stand in the shapes, indices and "
               "arithmetic of Lanewise's arrays; for a loop use lw.fori_loop, and for a number "
               "lw.asarray(size, dtype=...)",
               dim_phrase(to_dim(s, self)).chars, use);
    return NULL;
}

static PyObject *ratio_of(lw_scope *s, PyObject *x, PyObject *y) {
    return fail_as_number(s, is_dim_object(x) ? x : y, "give a fraction; // gives a size");
}

/* A degree above the limit ends the loop. */
static PyObject *power_of(lw_scope *s, PyObject *x, PyObject *y) {
    int64_t exponent = is_dim_object(y) ? -1 : to_integer(s, y);
    if (exponent < 0) return ratio_of(s, x, y);
    lw_dim base = to_dim(s, x), power = 1;
    for (int64_t i = 0; i < exponent && scope_ok(s); i++) power = dim_multiply(s, power, base);
    return wrap_dim(s, power);
}

/* NumPy's arrays have __index__ too, but unlike its integers they are sequences. */
static bool is_size(PyObject *x) {
    return is_dim_object(x) || PyLong_Check(x) ||
           (PyIndex_Check(x) && !PySequence_Check(x) && !is_array_object(x));
}

static bool is_array(PyObject *x) {
    return !is_size(x) && !PyFloat_CheckExact(x) && !PyComplex_CheckExact(x) && !PyList_Check(x) &&
           !PyTuple_Check(x) && is_array_like(x);
}

static PyObject *arithmetic(PyObject *(*of_sizes)(lw_scope *, PyObject *, PyObject *),
                            lw_array *(*of_arrays)(lw_scope *, lw_array *, lw_array *), PyObject *x,
                            PyObject *y) {
    PyObject *self = is_dim_object(x) ? x : y, *other = self == x ? y : x;
    lw_scope s;
    open_scope(&s);
    if (is_size(other)) return close_with_object(&s, of_sizes(&s, x, y));
    if (is_array(other))
        return close_with_array(&s, of_arrays(&s, to_array(&s, x), to_array(&s, y)));
    if (PyFloat_Check(other))
        return close_with_object(&s, fail_as_number(&s, self, "be combined with a Python float"));
    return close_with_object(&s, Py_NewRef(Py_NotImplemented));
}

#define OPERATORS(X)                                                                               \
    X(add, sum_of, lw_add)                                                                         \
    X(subtract, difference_of, lw_subtract)                                                        \
    X(multiply, product_of, lw_multiply)                                                           \
    X(floor_divide, quotient_of, lw_floor_divide)                                                  \
    X(remainder, remainder_of, lw_remainder)                                                       \
    X(true_divide, ratio_of, lw_divide)
#define DEFINE(slot, of_sizes, of_arrays)                                                          \
    static PyObject *operator_##slot(PyObject *x, PyObject *y) {                                   \
        return arithmetic(of_sizes, of_arrays, x, y);                                              \
    }
#define SLOT(slot, of_sizes, of_arrays) {Py_nb_##slot, operator_##slot},

OPERATORS(DEFINE)

static PyObject *operator_power(PyObject *x, PyObject *y, PyObject *modulus) {
    if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
    return arithmetic(power_of, lw_pow, x, y);
}

static PyObject *operator_negative(PyObject *self) {
    lw_scope s;
    open_scope(&s);
    return close_with_object(&s, wrap_dim(&s, dim_multiply(&s, to_dim(&s, self), -1)));
}

static PyObject *operator_positive(PyObject *self) { return Py_NewRef(self); }

static PyObject *operator_absolute(PyObject *self) {
    lw_scope s;
    open_scope(&s);
    lw_dim d = to_dim(&s, self);
    return close_with_object(&s, wrap_dim(&s, dim_max(&s, d, dim_multiply(&s, d, -1))));
}

static PyObject *refuse_conversion(PyObject *self) {
    lw_scope s;
    open_scope(&s);
    return close_with_object(&s, fail_as_number(&s, self, "be used as a Python number"));
}

/* Comparisons */

_Static_assert(Py_LT == LW_LESS && Py_LE == LW_LESS_EQUAL && Py_EQ == LW_EQUAL &&
                   Py_NE == LW_NOT_EQUAL && Py_GT == LW_GREATER && Py_GE == LW_GREATER_EQUAL,
               "relations are numbered as in Python");

static PyObject *compare_sizes(lw_scope *s, PyObject *self, PyObject *other, int relation) {
    lw_verdict verdict =
        lw_dim_compare(s, to_dim(s, self), (lw_relation)relation, to_exact_dim(s, other));
    if (verdict != LW_UNDECIDED || !scope_ok(s)) return PyBool_FromLong(verdict == LW_ALWAYS);
    PyObject *type = package_attribute("lanewise._symbolic", "Comparison");
    PyObject *undecided = type ? PyObject_CallFunction(type, "OiO", self, relation, other) : NULL;
    Py_XDECREF(type);
    return undecided;
}

static PyObject *compare(PyObject *self, PyObject *other, int relation) {
    lw_scope s;
    open_scope(&s);
    if (is_size(other)) return close_with_object(&s, compare_sizes(&s, self, other, relation));
    if (PyFloat_CheckExact(other))
        return close_with_object(&s, fail_as_number(&s, self, "be compared with a Python float"));
    if (!is_array(other)) return close_with_object(&s, Py_NewRef(Py_NotImplemented));
    return close_with_array(
        &s, array_comparison(relation)(&s, to_array(&s, self), to_array(&s, other)));
}

static int is_nonzero(PyObject *self) {
    PyObject *zero = PyLong_FromLong(0);
    int answer = zero ? PyObject_RichCompareBool(self, zero, Py_NE) : -1;
    Py_XDECREF(zero);
    return answer;
}

/* The rest */

static PyObject *as_number(PyObject *self) {
    lw_scope s;
    open_scope(&s);
    return close_with_object(&s, PyLong_FromLongLong(to_dim(&s, self)));
}

static Py_hash_t hash(PyObject *self) {
    PyObject *number = as_number(self);
    Py_hash_t result = number ? PyObject_Hash(number) : -1;
    Py_XDECREF(number);
    return result;
}

static PyObject *represent(PyObject *self) {
    lw_scope s;
    open_scope(&s);
    phrase text = dim_phrase(to_dim(&s, self));
    return close_with_object(&s,
                             PyUnicode_DecodeUTF8(text.chars, (Py_ssize_t)text.length, "ignore"));
}

static PyObject *wrap_bound(int64_t bound) {
    return bound == INT64_MIN || bound == INT64_MAX ? Py_NewRef(Py_None)
                                                    : PyLong_FromLongLong(bound);
}

static PyObject *get_bounds(PyObject *self, void *unused) {
    (void)unused;
    lw_scope s;
    open_scope(&s);
    dim_range range = dim_bounds(to_dim(&s, self));
    return close_with_object(&s,
                             Py_BuildValue("NN", wrap_bound(range.low), wrap_bound(range.high)));
}

static PyObject *construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)type;
    static char *names[] = {"name", "min", "max", NULL};
    const char *name;
    PyObject *min = NULL, *max = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "s|OO:Dim", names, &name, &min, &max))
        return NULL;
    lw_scope s;
    open_scope(&s);
    lw_dim symbol = lw_dim_new(&s, name, min ? to_integer(&s, min) : 0,
                               max == Py_None ? LW_UNBOUNDED : to_integer(&s, max));
    return close_with_object(&s, wrap_dim(&s, symbol));
}

static PyGetSetDef attributes[] = {
    {"bounds", get_bounds, NULL, "(low, high), inclusive, with None for no bound."}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Dim(name, min=0, max=None)\n--\n\n"
                "A size that is known only when a function runs.\n\n"
                "The same name and bounds give the same size. + - * // % give new sizes, or an int "
                "where the symbols cancel."},
    {Py_tp_new, construct},
    {Py_tp_dealloc, deallocate},
    {Py_tp_getset, attributes},
    {Py_tp_repr, represent},
    {Py_tp_hash, hash},
    {Py_tp_richcompare, compare},
    {Py_nb_bool, is_nonzero},
    {Py_nb_index, refuse_conversion},
    {Py_nb_negative, operator_negative},
    {Py_nb_positive, operator_positive},
    {Py_nb_absolute, operator_absolute},
    {Py_nb_power, operator_power},
    OPERATORS(SLOT){0}};

bool dim_type_init(PyObject *module) {
    static PyType_Spec spec = {"lanewise.Dim", sizeof(dim_object), 0, Py_TPFLAGS_DEFAULT, slots};
    dim_type = (PyTypeObject *)PyType_FromSpec(&spec);
    /* This makes NumPy leave its operators to us. */
    return dim_type &&
           PyObject_SetAttrString((PyObject *)dim_type, "__array_ufunc__", Py_None) == 0 &&
           PyModule_AddType(module, dim_type) == 0;
}
