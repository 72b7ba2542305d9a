/* Functions of sizes, for the wrappers in lanewise._symbolic. */
#include "dims.h"

#include "shape/expression.h"

static PyObject *bind_sym_sum(lw_scope *s, PyObject *const *args) {
    int count = tuple_length(s, args[0]);
    lw_dim *terms = scope_allocate(s, count, sizeof *terms);
    for (int i = 0; terms && i < count; i++)
        terms[i] = to_exact_dim(s, PyTuple_GetItem(args[0], i));
    return wrap_dim(s, lw_dim_sum(s, count, terms));
}

static PyObject *bind_sym_min(lw_scope *s, PyObject *const *args) {
    return wrap_dim(s, lw_dim_min(s, to_exact_dim(s, args[0]), to_exact_dim(s, args[1])));
}

static PyObject *bind_sym_max(lw_scope *s, PyObject *const *args) {
    return wrap_dim(s, lw_dim_max(s, to_exact_dim(s, args[0]), to_exact_dim(s, args[1])));
}

static PyObject *bind_dim_from(lw_scope *s, PyObject *const *args) {
    int64_t max = args[2] == Py_None ? LW_UNBOUNDED : to_integer(s, args[2]);
    return wrap_dim(s, lw_dim_from(s, to_array(s, args[0]), to_integer(s, args[1]), max));
}

static PyObject *bind_check(lw_scope *s, PyObject *const *args) {
    lw_check(s, to_array(s, args[0]), to_text(s, args[1]));
    return NULL;
}

static PyObject *bind_check_dims(lw_scope *s, PyObject *const *args) {
    lw_check_dims(s, to_exact_dim(s, args[0]), (lw_relation)to_axis(s, args[1]),
                  to_exact_dim(s, args[2]), to_text(s, args[3]));
    return NULL;
}

/* The name of its outermost operation, and the operands of that. */
static PyObject *bind_dim_parts(lw_scope *s, PyObject *const *args) {
    static const char *const kinds[] = {
        [EXPRESSION_SUM] = "sum",           [EXPRESSION_PRODUCT] = "product",
        [EXPRESSION_QUOTIENT] = "quotient", [EXPRESSION_REMAINDER] = "remainder",
        [EXPRESSION_MIN] = "min",           [EXPRESSION_MAX] = "max"};
    lw_dim d = to_dim(s, args[0]);
    const expression *e = expression_of(d);
    if (e && e->kind == EXPRESSION_SYMBOL) return Py_BuildValue("s(s)", "symbol", symbol_name(e));
    PyObject *operands = e ? wrap_shape(s, (int)e->word_count, e->words) : wrap_shape(s, 1, &d);
    return operands ? Py_BuildValue("sN", kinds[e ? e->kind : EXPRESSION_SUM], operands) : NULL;
}

OBJECT_BINDING(sym_sum, 1)
OBJECT_BINDING(sym_min, 2)
OBJECT_BINDING(sym_max, 2)
OBJECT_BINDING(dim_from, 3)
OBJECT_BINDING(check, 2)
OBJECT_BINDING(check_dims, 4)
OBJECT_BINDING(dim_parts, 1)

PyMethodDef dim_functions[] = {METHOD(sym_sum, NULL),   METHOD(sym_min, NULL),
                               METHOD(sym_max, NULL),   METHOD(dim_from, NULL),
                               METHOD(check, NULL),     METHOD(check_dims, NULL),
                               METHOD(dim_parts, NULL), {0}};
