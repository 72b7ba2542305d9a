/* Functions of matrices, roots and eigs. They are called as the decompositions in linalg.c are. */
#include "binding.h"

/* From a Python function of a tuple of one array, which returns another such tuple. */
static lw_function *to_unary_function(lw_scope *s, PyObject *callable) {
    lw_function *f = python_function(s, callable);
    if (scope_ok(s)) f->input_count = f->output_count = 1;
    return f;
}

static PyObject *bind_expm(lw_scope *s, PyObject *const *args) {
    return one_result(s, args, lw_expm);
}
static PyObject *bind_logm(lw_scope *s, PyObject *const *args) {
    return one_result(s, args, lw_logm);
}
static PyObject *bind_sqrtm(lw_scope *s, PyObject *const *args) {
    return one_result(s, args, lw_sqrtm);
}
static PyObject *bind_roots(lw_scope *s, PyObject *const *args) {
    return one_result(s, args, lw_roots);
}

static PyObject *bind_polar(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = to_linalg_options(s, args + 1, &status);
    lw_polar_result r = lw_polar(s, to_array(s, args[0]), to_flag(s, args[4]), &options);
    return wrap_results(s, 2, (lw_array *[]){r.u, r.p, status});
}

static PyObject *bind_hermitian_function(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = to_linalg_options(s, args + 1, &status);
    lw_array *x =
        lw_hermitian_function(s, to_array(s, args[0]), to_unary_function(s, args[4]), &options);
    return wrap_results(s, 1, (lw_array *[]){x, status});
}

/* (v0, with_status, tol, max_restarts, matvec, k, which, basis_size) */
static PyObject *bind_eigs(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options common = to_linalg_options(s, args + 1, &status);
    lw_eigs_options options = {.size = sizeof options,
                               .status = common.status,
                               .tolerance = common.tolerance,
                               .max_restarts = common.max_sweeps,
                               .which = (lw_eigs_which)to_axis(s, args[6]),
                               .basis_size = to_integer(s, args[7])};
    lw_eig_result e = lw_eigs(s, to_unary_function(s, args[4]), to_array(s, args[0]),
                              to_integer(s, args[5]), &options);
    return wrap_results(s, 2, (lw_array *[]){e.eigenvalues, e.eigenvectors, status});
}

OBJECT_BINDING(expm, 4)
OBJECT_BINDING(logm, 4)
OBJECT_BINDING(sqrtm, 4)
OBJECT_BINDING(roots, 4)
OBJECT_BINDING(polar, 5)
OBJECT_BINDING(hermitian_function, 5)
OBJECT_BINDING(eigs, 8)

PyMethodDef matrix_functions[] = {METHOD(expm, NULL),  METHOD(logm, NULL),
                                  METHOD(sqrtm, NULL), METHOD(roots, NULL),
                                  METHOD(polar, NULL), METHOD(hermitian_function, NULL),
                                  METHOD(eigs, NULL),  {0}};
