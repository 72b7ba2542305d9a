/* Creation, manipulation and reductions. The package's wrappers give these their keywords, defaults
 * and documentation, and pass the arguments in the order of the C function. */
#include "dims.h"

#include <stdlib.h>

#include "array/buffer.h"
#include "ops/literal.h"
#include "ops/ops.h"

/* Conversion */

static lw_array *bind_asarray(lw_scope *s, PyObject *const *args) {
    if (args[1] != Py_None) return to_array_of(s, args[0], to_dtype(s, args[1]));
    lw_array *x = to_array(s, args[0]);
    return promote(s, "asarray", x, common_dtype(1, &x));
}

static lw_array *bind_from_bits(lw_scope *s, PyObject *const *args) {
    lw_array *bits = to_array(s, args[0]);
    lw_dtype dtype = to_dtype(s, args[1]);
    if (array_check_concrete(s, "from_bits", bits) && dtype_size(dtype) != dtype_size(bits->dtype))
        scope_fail(s, LW_ERROR_TYPE, "from_bits: the two dtypes differ in size");
    if (scope_ok(s)) bits = on_host(s, bits);
    if (!scope_ok(s)) return poison;
    return lw_array_wrap(s, bits->data, dtype, bits->rank, bits->shape, bits->strides, lw_release,
                         object_retain(&bits->header));
}

static lw_array *bind_copy(lw_scope *s, PyObject *const *args) {
    return lw_copy(s, to_array(s, args[0]));
}

static PyObject *bind_result_type(lw_scope *s, PyObject *const *args) {
    array_list arrays = to_arrays(s, args[0]);
    return scope_ok(s) ? PyLong_FromLong(common_dtype(arrays.count, arrays.items)) : NULL;
}

static PyObject *bind_is_traced(lw_scope *s, PyObject *const *args) {
    return PyBool_FromLong(to_array(s, args[0])->value != NULL);
}

static PyObject *bind_is_traced_number(lw_scope *s, PyObject *const *args) {
    return PyBool_FromLong(is_traced_number(to_array(s, args[0])));
}

static PyObject *bind_is_borrowed(lw_scope *s, PyObject *const *args) {
    const lw_array *x = to_array(s, args[0]);
    return PyBool_FromLong(!x->value && buffer_is_borrowed(x->owner));
}

/* Traced arrays have no memory to tell apart. */
static PyObject *bind_share_memory(lw_scope *s, PyObject *const *args) {
    const lw_array *x = to_array(s, args[0]), *y = to_array(s, args[1]);
    return PyBool_FromLong(x->value || y->value || x->owner == y->owner);
}

static lw_array *concrete(lw_scope *s, lw_array *x, PyObject *operation) {
    return array_check_concrete(s, to_text(s, operation), x) ? x : poison;
}

/* For exporting, which would lose a derivative. */
static PyObject *bind_require_untraced(lw_scope *s, PyObject *const *args) {
    concrete(s, to_array(s, args[0]), args[1]);
    return NULL;
}

/* For looking, which does not. */
static lw_array *bind_require_values(lw_scope *s, PyObject *const *args) {
    return concrete(s, array_known(to_array(s, args[0])), args[1]);
}

/* Creation */

static lw_array *filled(lw_scope *s, PyObject *const *args,
                        lw_array *(*f)(lw_scope *, lw_dtype, int, const lw_dim *)) {
    shape_argument shape = to_shape(s, args[1]);
    return f(s, to_dtype(s, args[0]), shape.count, shape.items);
}

static lw_array *bind_full(lw_scope *s, PyObject *const *args) {
    shape_argument shape = to_shape(s, args[1]);
    return lw_full(s, to_dtype(s, args[0]), shape.count, shape.items, to_array(s, args[2]));
}

static lw_array *bind_eye(lw_scope *s, PyObject *const *args) {
    return lw_eye(s, to_dtype(s, args[0]), to_dim(s, args[1]), to_dim(s, args[2]),
                  to_dim(s, args[3]));
}

static lw_array *bind_arange(lw_scope *s, PyObject *const *args) {
    return lw_arange(s, to_dtype(s, args[0]), to_array(s, args[1]), to_array(s, args[2]),
                     to_array(s, args[3]));
}

static lw_array *bind_linspace(lw_scope *s, PyObject *const *args) {
    return lw_linspace(s, to_dtype(s, args[0]), to_array(s, args[1]), to_array(s, args[2]),
                       to_dim(s, args[3]), to_flag(s, args[4]));
}

static PyObject *bind_meshgrid(lw_scope *s, PyObject *const *args) {
    array_list vectors = to_arrays(s, args[0]);
    lw_array **grids = list_new(s, vectors.count).items;
    lw_meshgrid(s, vectors.count, vectors.items, to_flag(s, args[1]), grids);
    return wrap_arrays(s, vectors.count, grids);
}

static lw_array *bind_tril(lw_scope *s, PyObject *const *args) {
    return lw_tril(s, to_array(s, args[0]), to_dim(s, args[1]));
}

static lw_array *bind_triu(lw_scope *s, PyObject *const *args) {
    return lw_triu(s, to_array(s, args[0]), to_dim(s, args[1]));
}

/* Choice */

static lw_array *bind_where(lw_scope *s, PyObject *const *args) {
    return lw_where(s, to_array(s, args[0]), to_array(s, args[1]), to_array(s, args[2]));
}

static lw_array *bind_clip(lw_scope *s, PyObject *const *args) {
    return lw_clip(s, to_array(s, args[0]), to_optional_array(s, args[1]),
                   to_optional_array(s, args[2]));
}

/* Manipulation */

static lw_array *with_shape(lw_scope *s, PyObject *const *args,
                            lw_array *(*f)(lw_scope *, lw_array *, int, const lw_dim *)) {
    shape_argument shape = to_shape(s, args[1]);
    return f(s, to_array(s, args[0]), shape.count, shape.items);
}

static lw_array *with_axes(lw_scope *s, PyObject *const *args,
                           lw_array *(*f)(lw_scope *, lw_array *, int, const int *)) {
    axes_argument axes = to_axes(s, args[1]);
    return f(s, to_array(s, args[0]), axes.count, axes.items);
}

static lw_array *joining(lw_scope *s, PyObject *const *args,
                         lw_array *(*f)(lw_scope *, int, lw_array *const *, int)) {
    array_list arrays = to_arrays(s, args[0]);
    return f(s, arrays.count, arrays.items, to_axis(s, args[1]));
}

static lw_array *bind_moveaxis(lw_scope *s, PyObject *const *args) {
    axes_argument sources = to_axes(s, args[1]), destinations = to_axes(s, args[2]);
    if (sources.count != destinations.count)
        scope_fail(s, LW_ERROR_VALUE, "moveaxis: %d sources, but %d destinations", sources.count,
                   destinations.count);
    return lw_moveaxis(s, to_array(s, args[0]), sources.count, sources.items, destinations.items);
}

static lw_array *bind_matrix_transpose(lw_scope *s, PyObject *const *args) {
    return lw_matrix_transpose(s, to_array(s, args[0]));
}

static PyObject *bind_broadcast_arrays(lw_scope *s, PyObject *const *args) {
    array_list arrays = to_arrays(s, args[0]);
    lw_array **results = list_new(s, arrays.count).items;
    lw_broadcast_arrays(s, arrays.count, arrays.items, results);
    return wrap_arrays(s, arrays.count, results);
}

static PyObject *bind_broadcast_shapes(lw_scope *s, PyObject *const *args) {
    shape_argument a = to_shape(s, args[0]), b = to_shape(s, args[1]);
    int rank = lw_broadcast_shapes(s, a.count, a.items, b.count, b.items, a.items);
    return wrap_shape(s, rank, a.items);
}

static PyObject *bind_unstack(lw_scope *s, PyObject *const *args) {
    lw_array *x = to_array(s, args[0]);
    int axis = axis_resolve(s, "unstack", to_axis(s, args[1]), x->rank);
    lw_dim count = scope_ok(s) ? x->shape[axis] : 0;
    if (count < 0 || count > INT32_MAX)
        scope_fail(s, LW_ERROR_VALUE,
                   "unstack: cannot make %s arrays; to go along an axis, use vmap or scan",
                   dim_phrase(count).chars);
    lw_array **results = scope_ok(s) ? list_new(s, count).items : NULL;
    lw_unstack(s, x, axis, count, results);
    return wrap_arrays(s, (int)count, results);
}

/* One shift serves every axis. */
static lw_array *bind_roll(lw_scope *s, PyObject *const *args) {
    shape_argument shifts = to_shape(s, args[1]);
    axes_argument axes = to_axes(s, args[2]);
    if (shifts.count != 1 && shifts.count != axes.count)
        scope_fail(s, LW_ERROR_VALUE, "roll: %d shifts need as many axes", shifts.count);
    for (int i = 0; i < shifts.count; i++)
        if (!dim_is_symbolic(shifts.items[i]) && llabs(shifts.items[i]) >> 62)
            scope_fail(s, LW_ERROR_VALUE, "roll: a shift must be below 2**62; reduce it with %%");
    for (int i = shifts.count; i < axes.count; i++) shifts.items[i] = shifts.items[0];
    return lw_roll(s, to_array(s, args[0]), axes.count, axes.items, shifts.items);
}

static lw_array *bind_diff(lw_scope *s, PyObject *const *args) {
    return lw_diff(s, to_array(s, args[0]), to_axis(s, args[1]), to_integer(s, args[2]),
                   to_optional_array(s, args[3]), to_optional_array(s, args[4]));
}

/* Contractions */

/* The axes are two lists, or a count and None. */
static lw_array *bind_tensordot(lw_scope *s, PyObject *const *args) {
    lw_array *a = to_array(s, args[0]), *b = to_array(s, args[1]);
    if (args[3] == Py_None) return lw_tensordot(s, a, b, to_axis(s, args[2]), NULL, NULL);
    axes_argument a_axes = to_axes(s, args[2]), b_axes = to_axes(s, args[3]);
    if (a_axes.count != b_axes.count)
        scope_fail(s, LW_ERROR_VALUE,
                   "tensordot: %d axes of one array cannot pair with %d of the other", a_axes.count,
                   b_axes.count);
    return lw_tensordot(s, a, b, a_axes.count, a_axes.items, b_axes.items);
}

static lw_array *bind_vecdot(lw_scope *s, PyObject *const *args) {
    return lw_vecdot(s, to_array(s, args[0]), to_array(s, args[1]), to_axis(s, args[2]));
}

/* Reductions */

static lw_array *reducing(lw_scope *s, PyObject *const *args,
                          lw_array *(*f)(lw_scope *, lw_array *, int, const int *, bool)) {
    axes_argument axes = to_axes(s, args[1]);
    return f(s, to_array(s, args[0]), axes.count, axes.items, to_flag(s, args[2]));
}

static lw_array *spreading(lw_scope *s, PyObject *const *args,
                           lw_array *(*f)(lw_scope *, lw_array *, int, const int *, bool, double)) {
    axes_argument axes = to_axes(s, args[1]);
    return f(s, to_array(s, args[0]), axes.count, axes.items, to_flag(s, args[2]),
             to_real(s, args[3]));
}

/* X(name, argument count, the helper that converts them) */
#define BY_HELPER(X)                                                                               \
    X(zeros, 2, filled)                                                                            \
    X(ones, 2, filled)                                                                             \
    X(empty, 2, filled)                                                                            \
    X(tile, 2, with_shape)                                                                         \
    X(reshape, 2, with_shape)                                                                      \
    X(broadcast_to, 2, with_shape)                                                                 \
    X(expand_dims, 2, with_axes)                                                                   \
    X(squeeze, 2, with_axes)                                                                       \
    X(permute_dims, 2, with_axes)                                                                  \
    X(flip, 2, with_axes)                                                                          \
    X(concat, 2, joining)                                                                          \
    X(stack, 2, joining)                                                                           \
    X(sum, 3, reducing)                                                                            \
    X(prod, 3, reducing)                                                                           \
    X(mean, 3, reducing)                                                                           \
    X(max, 3, reducing)                                                                            \
    X(min, 3, reducing)                                                                            \
    X(all, 3, reducing)                                                                            \
    X(any, 3, reducing)                                                                            \
    X(argmax, 3, reducing)                                                                         \
    X(argmin, 3, reducing)                                                                         \
    X(count_nonzero, 3, reducing)                                                                  \
    X(var, 4, spreading)                                                                           \
    X(std, 4, spreading)

/* X(name, argument count, what it returns) */
#define BY_HAND(X)                                                                                 \
    X(asarray, 2, array)                                                                           \
    X(from_bits, 2, array)                                                                         \
    X(copy, 1, array)                                                                              \
    X(result_type, 1, object)                                                                      \
    X(is_traced, 1, object)                                                                        \
    X(is_traced_number, 1, object)                                                                 \
    X(is_borrowed, 1, object)                                                                      \
    X(share_memory, 2, object)                                                                     \
    X(require_untraced, 2, object)                                                                 \
    X(require_values, 2, array)                                                                    \
    X(full, 3, array)                                                                              \
    X(eye, 4, array)                                                                               \
    X(arange, 4, array)                                                                            \
    X(linspace, 5, array)                                                                          \
    X(meshgrid, 2, object)                                                                         \
    X(tril, 2, array)                                                                              \
    X(triu, 2, array)                                                                              \
    X(where, 3, array)                                                                             \
    X(clip, 3, array)                                                                              \
    X(moveaxis, 3, array)                                                                          \
    X(matrix_transpose, 1, array)                                                                  \
    X(broadcast_arrays, 1, object)                                                                 \
    X(broadcast_shapes, 2, object)                                                                 \
    X(unstack, 2, object)                                                                          \
    X(roll, 3, array)                                                                              \
    X(diff, 5, array)                                                                              \
    X(tensordot, 4, array)                                                                         \
    X(vecdot, 3, array)

#define DEFINE_BY_HELPER(name, argument_count, helper)                                             \
    static lw_array *bind_##name(lw_scope *s, PyObject *const *args) {                             \
        return helper(s, args, lw_##name);                                                         \
    }                                                                                              \
    ARRAY_BINDING(name, argument_count)
#define DEFINE_BY_HAND(name, argument_count, result)                                               \
    BINDING(name, argument_count, close_with_##result)
#define LIST(name, argument_count, how) METHOD(name, NULL),

BY_HELPER(DEFINE_BY_HELPER)
BY_HAND(DEFINE_BY_HAND)

PyMethodDef array_functions[] = {BY_HELPER(LIST) BY_HAND(LIST){0}};
