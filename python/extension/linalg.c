/* Linear algebra. A decomposition takes (a, with_status, tol, max_sweeps, an option of its own),
 * and returns a tuple of its factors, then the status if that was asked for. */
#include "binding.h"

lw_linalg_options to_linalg_options(lw_scope *s, PyObject *const *args, lw_array **status) {
    *status = NULL;
    return (lw_linalg_options){.size = sizeof(lw_linalg_options),
                               .status = to_flag(s, args[0]) ? status : NULL,
                               .tolerance = to_real(s, args[1]),
                               .max_sweeps = to_axis(s, args[2])};
}

PyObject *wrap_results(lw_scope *s, int factor_count, lw_array *const *results) {
    return wrap_arrays(s, factor_count + (results[factor_count] != NULL), results);
}

PyObject *one_result(lw_scope *s, PyObject *const *args,
                     lw_array *(*f)(lw_scope *, lw_array *, const lw_linalg_options *)) {
    lw_array *status;
    lw_linalg_options options = to_linalg_options(s, args + 1, &status);
    lw_array *x = f(s, to_array(s, args[0]), &options);
    return wrap_results(s, 1, (lw_array *[]){x, status});
}

static lw_linalg_options symmetric_options(lw_scope *s, PyObject *const *args, lw_array **status) {
    lw_linalg_options options = to_linalg_options(s, args + 1, status);
    options.triangle = (lw_triangle)to_axis(s, args[4]);
    return options;
}

static lw_linalg_options general_options(lw_scope *s, PyObject *const *args, lw_array **status) {
    lw_linalg_options options = to_linalg_options(s, args + 1, status);
    options.skip_balancing = !to_flag(s, args[4]);
    return options;
}

/* These two take one more argument: b, or None. */
static PyObject *bind_eigh(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = symmetric_options(s, args, &status);
    lw_array *a = to_array(s, args[0]);
    lw_eig_result e = args[5] == Py_None
                          ? lw_eigh(s, a, &options)
                          : lw_eigh_generalized(s, a, to_array(s, args[5]), &options);
    return wrap_results(s, 2, (lw_array *[]){e.eigenvalues, e.eigenvectors, status});
}

static PyObject *bind_eigvalsh(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = symmetric_options(s, args, &status);
    lw_array *a = to_array(s, args[0]);
    lw_array *values = args[5] == Py_None
                           ? lw_eigvalsh(s, a, &options)
                           : lw_eigvalsh_generalized(s, a, to_array(s, args[5]), &options);
    return wrap_results(s, 1, (lw_array *[]){values, status});
}

static PyObject *bind_eig(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = general_options(s, args, &status);
    lw_eig_result e = lw_eig(s, to_array(s, args[0]), &options);
    return wrap_results(s, 2, (lw_array *[]){e.eigenvalues, e.eigenvectors, status});
}

static PyObject *bind_eigvals(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = general_options(s, args, &status);
    lw_array *values = lw_eigvals(s, to_array(s, args[0]), &options);
    return wrap_results(s, 1, (lw_array *[]){values, status});
}

static PyObject *bind_hessenberg(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = to_linalg_options(s, args + 1, &status);
    lw_similarity r = lw_hessenberg(s, to_array(s, args[0]), to_flag(s, args[4]), &options);
    return wrap_results(s, r.basis ? 2 : 1,
                        (lw_array *[]){r.form, r.basis ? r.basis : status, status});
}

static PyObject *bind_schur(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = to_linalg_options(s, args + 1, &status);
    lw_similarity r = lw_schur(s, to_array(s, args[0]), to_flag(s, args[4]), &options);
    return wrap_results(s, 2, (lw_array *[]){r.form, r.basis, status});
}

static PyObject *bind_svd(lw_scope *s, PyObject *const *args) {
    lw_array *status;
    lw_linalg_options options = to_linalg_options(s, args + 1, &status);
    lw_svd_result r = lw_svd(s, to_array(s, args[0]), to_flag(s, args[4]), &options);
    return wrap_results(s, 3, (lw_array *[]){r.u, r.s, r.vh, status});
}

static PyObject *bind_svdvals(lw_scope *s, PyObject *const *args) {
    return one_result(s, args, lw_svdvals);
}

static lw_array *bind_matmul(lw_scope *s, PyObject *const *args) {
    return lw_matmul(s, to_array(s, args[0]), to_array(s, args[1]));
}

OBJECT_BINDING(eigh, 6)
OBJECT_BINDING(eigvalsh, 6)
OBJECT_BINDING(eig, 5)
OBJECT_BINDING(eigvals, 5)
OBJECT_BINDING(hessenberg, 5)
OBJECT_BINDING(schur, 5)
OBJECT_BINDING(svd, 5)
OBJECT_BINDING(svdvals, 4)
ARRAY_BINDING(matmul, 2)

PyMethodDef linalg_functions[] = {
    METHOD(eigh, NULL),
    METHOD(eigvalsh, NULL),
    METHOD(eig, NULL),
    METHOD(eigvals, NULL),
    METHOD(hessenberg, NULL),
    METHOD(schur, NULL),
    METHOD(svd, NULL),
    METHOD(svdvals, NULL),
    METHOD(matmul, "matmul($module, x1, x2, /)\n--\n\nx1 @ x2, on the last two axes."),
    {0}};
