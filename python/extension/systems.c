/* Factorisations, linear systems and norms. A function that can fail on a matrix takes (a,
 * with_status, its own arguments), and returns a tuple as those of linalg.c do. */
#include "binding.h"

enum { MOST_RESULTS = 4 };

typedef struct {
    lw_array *a;
    PyObject *const *own;
    lw_linalg_options *options;
} request;

/* NULL after the last. */
typedef struct {
    lw_array *items[MOST_RESULTS + 1];
} results;

static PyObject *call_fallible(lw_scope *s, PyObject *const *args,
                               results (*f)(lw_scope *, request)) {
    lw_array *status = NULL;
    lw_linalg_options options = {.size = sizeof options,
                                 .status = to_flag(s, args[1]) ? &status : NULL};
    results found = f(s, (request){to_array(s, args[0]), args + 2, &options});
    int count = 0;
    while (found.items[count]) count++;
    found.items[count] = status;
    return wrap_results(s, count, found.items);
}

/* Defines py_NAME from the fallible function call_NAME. */
#define FALLIBLE_BINDING(name, own_count)                                                          \
    static PyObject *bind_##name(lw_scope *s, PyObject *const *args) {                             \
        return call_fallible(s, args, call_##name);                                                \
    }                                                                                              \
    OBJECT_BINDING(name, 2 + (own_count))

static results call_solve(lw_scope *s, request r) {
    return (results){{lw_solve(s, r.a, to_array(s, r.own[0]), r.options)}};
}

static results call_solve_triangular(lw_scope *s, request r) {
    return (results){{lw_solve_triangular(
        s, r.a, to_flag(s, r.own[1]) ? LW_LOWER_TRIANGLE : LW_UPPER_TRIANGLE, to_flag(s, r.own[2]),
        (lw_transposition)to_axis(s, r.own[3]), to_array(s, r.own[0]), r.options)}};
}

static results call_cho_solve(lw_scope *s, request r) {
    return (results){
        {lw_cho_solve(s, r.a, to_flag(s, r.own[1]), to_array(s, r.own[0]), r.options)}};
}

static results call_lu_solve(lw_scope *s, request r) {
    return (results){
        {lw_lu_solve(s, (lw_lu_factors){r.a, to_array(s, r.own[1])},
                     (lw_transposition)to_axis(s, r.own[2]), to_array(s, r.own[0]), r.options)}};
}

static results call_inv(lw_scope *s, request r) { return (results){{lw_inv(s, r.a, r.options)}}; }

static results call_cholesky(lw_scope *s, request r) {
    r.options->triangle = (lw_triangle)to_axis(s, r.own[1]);
    return (results){{lw_cholesky(s, r.a, to_flag(s, r.own[0]), r.options)}};
}

static results call_lu(lw_scope *s, request r) {
    lw_lu_result f = lw_lu(s, r.a, r.options);
    return (results){{f.p, f.l, f.u}};
}

static results call_lu_factor(lw_scope *s, request r) {
    lw_lu_factors f = lw_lu_factor(s, r.a, r.options);
    return (results){{f.lu, f.pivots}};
}

static results call_det(lw_scope *s, request r) { return (results){{lw_det(s, r.a, r.options)}}; }

static results call_slogdet(lw_scope *s, request r) {
    lw_slogdet_result f = lw_slogdet(s, r.a, r.options);
    return (results){{f.sign, f.logabsdet}};
}

static results call_qr(lw_scope *s, request r) {
    lw_qr_result f = lw_qr(s, r.a, (lw_qr_mode)to_axis(s, r.own[0]), r.options);
    return f.q ? (results){{f.q, f.r}} : (results){{f.r}};
}

static results call_lstsq(lw_scope *s, request r) {
    lw_lstsq_result f =
        lw_lstsq(s, r.a, to_array(s, r.own[0]), to_optional_array(s, r.own[1]), r.options);
    return (results){{f.x, f.residuals, f.rank, f.s}};
}

static results call_pinv(lw_scope *s, request r) {
    return (results){{lw_pinv(s, r.a, to_optional_array(s, r.own[0]), r.options)}};
}

static results call_matrix_rank(lw_scope *s, request r) {
    return (results){{lw_matrix_rank(s, r.a, to_optional_array(s, r.own[0]), r.options)}};
}

static results call_matrix_power(lw_scope *s, request r) {
    return (results){{lw_matrix_power(s, r.a, to_integer(s, r.own[0]), r.options)}};
}

static results call_matrix_norm(lw_scope *s, request r) {
    return (results){{lw_matrix_norm(s, r.a, (lw_matrix_norm_kind)to_axis(s, r.own[0]),
                                     to_flag(s, r.own[1]), r.options)}};
}

static lw_array *bind_vector_norm(lw_scope *s, PyObject *const *args) {
    axes_argument axes = to_axes(s, args[2]);
    return lw_vector_norm(s, to_array(s, args[0]), to_real(s, args[1]), axes.count, axes.items,
                          to_flag(s, args[3]));
}

static lw_array *bind_cross(lw_scope *s, PyObject *const *args) {
    return lw_cross(s, to_array(s, args[0]), to_array(s, args[1]), to_axis(s, args[2]));
}

static lw_array *bind_diagonal(lw_scope *s, PyObject *const *args) {
    return lw_diagonal(s, to_array(s, args[0]), to_integer(s, args[1]));
}

FALLIBLE_BINDING(solve, 1)
FALLIBLE_BINDING(solve_triangular, 4)
FALLIBLE_BINDING(cho_solve, 2)
FALLIBLE_BINDING(lu_solve, 3)
FALLIBLE_BINDING(inv, 0)
FALLIBLE_BINDING(cholesky, 2)
FALLIBLE_BINDING(lu, 0)
FALLIBLE_BINDING(lu_factor, 0)
FALLIBLE_BINDING(det, 0)
FALLIBLE_BINDING(slogdet, 0)
FALLIBLE_BINDING(qr, 1)
FALLIBLE_BINDING(lstsq, 2)
FALLIBLE_BINDING(pinv, 1)
FALLIBLE_BINDING(matrix_rank, 1)
FALLIBLE_BINDING(matrix_power, 1)
FALLIBLE_BINDING(matrix_norm, 2)
ARRAY_BINDING(vector_norm, 4)
ARRAY_BINDING(cross, 3)
ARRAY_BINDING(diagonal, 2)

PyMethodDef system_functions[] = {METHOD(solve, NULL),        METHOD(solve_triangular, NULL),
                                  METHOD(cho_solve, NULL),    METHOD(lu_solve, NULL),
                                  METHOD(inv, NULL),          METHOD(cholesky, NULL),
                                  METHOD(lu, NULL),           METHOD(lu_factor, NULL),
                                  METHOD(det, NULL),          METHOD(slogdet, NULL),
                                  METHOD(qr, NULL),           METHOD(lstsq, NULL),
                                  METHOD(pinv, NULL),         METHOD(matrix_rank, NULL),
                                  METHOD(matrix_power, NULL), METHOD(matrix_norm, NULL),
                                  METHOD(vector_norm, NULL),  METHOD(cross, NULL),
                                  METHOD(diagonal, NULL),     {0}};
