/* The exponential, the logarithm and the square root of a matrix. Their derivative is a primitive
 * too, whose own rules use nothing but itself. So no order ever differentiates a decomposition, and
 * repeated eigenvalues need no care. */
#include "linalg/primary.h"

#include "lanewise/matrix_functions.h"
#include "ops/containment.h"
#include "ops/perturbation.h"

/* The derivative of a function at the first operand, along the second. */

typedef struct {
    int64_t function;
} derivative_attributes;

extern const primitive matrix_derivative_primitive;

static lw_array *derivative(lw_scope *s, const void *attributes, lw_array *a, lw_array *direction) {
    return apply(s, &matrix_derivative_primitive, attributes, (lw_array *[]){a, direction});
}

static void derivative_shape(lw_scope *s, call *c) {
    if (require_square_operands(s, c, KINDS_INEXACT))
        declare_result(s, c, 0, c->operands[0]->dtype, 2, core_shape(c, 1));
}

static primary_function differentiated(const call *c) {
    return (primary_function)((const derivative_attributes *)c->attributes)->function;
}

static bool derivative_can_inline(const call *c) {
    return primary_is_traceable(differentiated(c), core_shape(c, 0)[0]);
}

static void derivative_perform(lw_scope *s, const call *c) {
    c->results[0] = evaluate_primary(s, differentiated(c), c->operands[0], c->operands[1],
                                     (decomposition_attributes){0})
                        .x;
}

/* It is the top right block of f([A, E; 0, A]), and that matrix moves by [dA, 0; 0, dA]. */
static void derivative_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_array *a = c->operands[0], *by_a = NULL;
    if (t[0]) {
        lw_array *whole = derivative(s, c->attributes, block_triangular(s, a, c->operands[1]),
                                     block_triangular(s, t[0], zeros_view(s, t[0])));
        by_a = top_right_block(s, whole, core_shape(c, 0)[0]);
    }
    out[0] = add_tangents(s, by_a, t[1] ? derivative(s, c->attributes, a, t[1]) : NULL);
}

/* trace(L(E) G) = trace(E L(G)), as for any sum of terms A^i E A^j that has A^j E A^i too. */
static void derivative_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    if (is_linear(c->operands[0])) fail_not_linear(s, c->primitive);
    out[1] = adjoint(s, derivative(s, c->attributes, c->operands[0], adjoint(s, g[0])));
}

const primitive matrix_derivative_primitive = {
    .name = "matrix_derivative",
    .operand_count = 2,
    .result_count = 1,
    .attributes =
        SCHEMA(derivative_attributes, FIELD(derivative_attributes, function, FIELD_INTEGER)),
    .core_rank = 2,
    .shape = derivative_shape,
    .flags = PERFORMS_ANYWHERE,
    .perform = derivative_perform,
    .can_inline = derivative_can_inline,
    .jvp = derivative_jvp,
    .transpose = derivative_transpose,
};

/* The functions themselves. */

static primary_function function_of(const call *c) {
    return *(const primary_function *)c->primitive->variant;
}

static void primary_perform(lw_scope *s, const call *c) {
    matrix_value value = evaluate_primary(s, function_of(c), c->operands[0], NULL,
                                          *(const decomposition_attributes *)c->attributes);
    c->results[0] = value.status;
    c->results[1] = value.x;
}

static bool primary_can_inline(const call *c) {
    return primary_is_traceable(function_of(c), core_shape(c, 0)[0]);
}

/* The identity stands in for a matrix that failed. */
static void primary_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    lw_dim n = core_shape(c, 0)[0];
    lw_array *sound = has_results(s, c->results[0]), *a = c->operands[0];
    a = lw_where(s, insert_axes(s, sound, sound->rank, 2), a, lw_eye(s, a->dtype, n, n, 0));
    derivative_attributes attributes = {function_of(c)};
    out[1] = tainted(s, sound, 2, derivative(s, &attributes, a, tainted(s, sound, 2, t[0])));
}

#define PRIMARY(text, function)                                                                    \
    .name = (text), .operand_count = 1, .result_count = 2,                                         \
    .attributes = {sizeof(decomposition_attributes), decomposition_fields},                        \
    .variant = &(const primary_function){function}, .core_rank = 2, .shape = similarity_shape,     \
    .flags = PERFORMS_ANYWHERE, .perform = primary_perform, .can_inline = primary_can_inline,      \
    .jvp = primary_jvp

const primitive expm_primitive = {PRIMARY("expm", PRIMARY_EXP)};
const primitive logm_primitive = {PRIMARY("logm", PRIMARY_LOG)};
const primitive sqrtm_primitive = {PRIMARY("sqrtm", PRIMARY_SQRT)};

static lw_array *primary(lw_scope *s, const primitive *p, lw_array *a,
                         const lw_linalg_options *options) {
    lw_array *x;
    decompose(s, p, a, false, options, &x);
    return x;
}

lw_array *lw_expm(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    return primary(s, &expm_primitive, a, options);
}

lw_array *lw_logm(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    return primary(s, &logm_primitive, a, options);
}

lw_array *lw_sqrtm(lw_scope *s, lw_array *a, const lw_linalg_options *options) {
    return primary(s, &sqrtm_primitive, a, options);
}
