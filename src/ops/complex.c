#include "ops/complex.h"

static void complex_shape(lw_scope *s, call *c) {
    lw_dtype part = c->operands[0]->dtype;
    if (dtype_computed(part) != part)
        scope_fail(s, LW_ERROR_TYPE, "complex: no dtype has parts of %s", lw_dtype_name(part));
    if (require_dtypes(s, c, 0, KIND_FLOAT)) declare_result(s, c, 0, dtype_complex(part), 0, NULL);
}

static void complex_lower(lw_scope *s, const call *c, region *r) {
    (void)c;
    region_map(s, r, OP_MAKE_COMPLEX, 2, r->inputs, r->outputs[0]);
}

static void complex_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    if (is_linear(c->operands[0])) out[0] = lw_real(s, g[0]);
    if (is_linear(c->operands[1])) out[1] = lw_imag(s, g[0]);
}

const primitive complex_primitive = {
    .name = "complex",
    .operand_count = 2,
    .result_count = 1,
    .shape = complex_shape,
    .lower = complex_lower,
    .jvp = linear_jvp,
    .transpose = complex_transpose,
};

lw_array *make_complex(lw_scope *s, lw_array *real, lw_array *imag) {
    return apply(s, &complex_primitive, NULL, (lw_array *[]){real, imag});
}
