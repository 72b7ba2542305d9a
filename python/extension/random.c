/* Random numbers. The package's wrappers pass the arguments in the order of the C function. */
#include "dims.h"

static lw_array *bind_random_key(lw_scope *s, PyObject *const *args) {
    return lw_random_key(s, to_array(s, args[0]));
}

static lw_array *bind_random_split(lw_scope *s, PyObject *const *args) {
    return lw_random_split(s, to_array(s, args[0]), to_dim(s, args[1]));
}

static lw_array *bind_random_fold_in(lw_scope *s, PyObject *const *args) {
    return lw_random_fold_in(s, to_array(s, args[0]), to_array(s, args[1]));
}

static lw_array *bind_random_uniform(lw_scope *s, PyObject *const *args) {
    shape_argument shape = to_shape(s, args[2]);
    return lw_random_uniform(s, to_array(s, args[0]), to_dtype(s, args[1]), shape.count,
                             shape.items, to_array(s, args[3]), to_array(s, args[4]));
}

static lw_array *bind_random_normal(lw_scope *s, PyObject *const *args) {
    shape_argument shape = to_shape(s, args[2]);
    return lw_random_normal(s, to_array(s, args[0]), to_dtype(s, args[1]), shape.count,
                            shape.items);
}

static lw_array *bind_random_randint(lw_scope *s, PyObject *const *args) {
    shape_argument shape = to_shape(s, args[2]);
    lw_array *high = to_optional_array(s, args[4]);
    return lw_random_randint(s, to_array(s, args[0]), to_dtype(s, args[1]), shape.count,
                             shape.items, to_array(s, args[3]), high);
}

static lw_array *bind_random_bernoulli(lw_scope *s, PyObject *const *args) {
    shape_argument shape = to_shape(s, args[2]);
    return lw_random_bernoulli(s, to_array(s, args[0]), to_dtype(s, args[1]), shape.count,
                               shape.items, to_array(s, args[3]));
}

static lw_array *bind_random_permutation(lw_scope *s, PyObject *const *args) {
    return lw_random_permutation(s, to_array(s, args[0]), to_array(s, args[1]),
                                 to_axis(s, args[2]));
}

ARRAY_BINDING(random_key, 1)
ARRAY_BINDING(random_split, 2)
ARRAY_BINDING(random_fold_in, 2)
ARRAY_BINDING(random_uniform, 5)
ARRAY_BINDING(random_normal, 3)
ARRAY_BINDING(random_randint, 5)
ARRAY_BINDING(random_bernoulli, 4)
ARRAY_BINDING(random_permutation, 3)

PyMethodDef random_functions[] = {
    METHOD(random_key, NULL),       METHOD(random_split, NULL),       METHOD(random_fold_in, NULL),
    METHOD(random_uniform, NULL),   METHOD(random_normal, NULL),      METHOD(random_randint, NULL),
    METHOD(random_bernoulli, NULL), METHOD(random_permutation, NULL), {0}};
