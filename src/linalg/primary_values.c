/* Every derivative here comes from one identity: f([A, E; 0, A]) has the derivative of f at A along
 * E as its top right block. */
#include "linalg/primary.h"

#include "linalg/triangular_form.h"
#include "ops/perturbation.h"

lw_array *block_triangular(lw_scope *s, lw_array *a, lw_array *b) {
    lw_array *top[2];
    lw_broadcast_arrays(s, 2, (lw_array *[]){a, b}, top);
    if (!scope_ok(s)) return poison;
    lw_array *bottom[] = {zeros_view(s, top[0]), top[0]};
    return lw_concat(s, 2, (lw_array *[]){lw_concat(s, 2, top, -1), lw_concat(s, 2, bottom, -1)},
                     -2);
}

lw_array *top_right_block(lw_scope *s, lw_array *x, lw_dim n) {
    if (!scope_ok(s)) return poison;
    return slice_axis(s, slice_axis(s, x, x->rank - 2, 0, n, 1), x->rank - 1, n, n, 1);
}

typedef struct {
    int64_t kernel, depth, is_real;
} kernel_attributes;

static void kernel_shape(lw_scope *s, call *c) {
    declare_result(s, c, 0, LW_INT32, 0, NULL);
    declare_result(s, c, 1, c->operands[0]->dtype, 2, core_shape(c, 0));
}

static void kernel_lower(lw_scope *s, const call *c, region *r) {
    const kernel_attributes *given = c->attributes;
    lane_problem problem = lane_problem_for(s, c, r->inputs[0]);
    problem.depth = (int)given->depth;
    problem.variant = (int)given->is_real;
    region_lanes(s, r, (lane_kernel_id)given->kernel, problem, 1, r->inputs, 2, r->outputs);
}

/* Only the compiler ever traces this, after every transform. So it has no derivative, and no place
 * in the registry. */
static const primitive kernel_primitive = {
    .name = "matrix_function",
    .operand_count = 1,
    .result_count = 2,
    .attributes = SCHEMA(kernel_attributes, FIELD(kernel_attributes, kernel, FIELD_INTEGER),
                         FIELD(kernel_attributes, depth, FIELD_INTEGER),
                         FIELD(kernel_attributes, is_real, FIELD_INTEGER)),
    .core_rank = 2,
    .shape = kernel_shape,
    .lower = kernel_lower,
};

static matrix_value run_kernel(lw_scope *s, lw_array *a, kernel_attributes attributes) {
    lw_array *results[2];
    apply_into(s, &kernel_primitive, &attributes, 1, &a, results);
    return (matrix_value){results[0], results[1]};
}

/* Up to this size the exponential is the lane kernel's, whatever the batch, and so has its bits. */
enum { ALWAYS_IN_LANES = 16 };

bool primary_is_traceable(primary_function f, lw_dim n) {
    return !dim_is_symbolic(n) && (f != PRIMARY_EXP || n <= ALWAYS_IN_LANES);
}

/* Some way past that the kernel is still faster, and further if there are matrices to fill it. */
static bool suits_lanes(const lw_array *a) {
    enum { LARGEST_ALONE = 28, LARGEST_IN_GROUPS = 48, LEAST_BATCH = 16 };
    int64_t n = a->shape[a->rank - 1], size = array_size(a);
    return size == 0 || n <= LARGEST_ALONE ||
           (n <= LARGEST_IN_GROUPS && size >= LEAST_BATCH * n * n);
}

static matrix_value exponential(lw_scope *s, lw_array *a, int64_t depth) {
    if (depth <= ALWAYS_IN_LANES || !scope_ok(s) || suits_lanes(a))
        return run_kernel(s, a, (kernel_attributes){LANE_EXPM, depth, 0});
    return exponential_by_products(s, a, depth);
}

matrix_value evaluate_primary(lw_scope *s, primary_function f, lw_array *a, lw_array *direction,
                              decomposition_attributes iteration) {
    int64_t n = a->shape[a->rank - 1];
    if (f == PRIMARY_EXP) {
        matrix_value e = exponential(s, direction ? block_triangular(s, a, direction) : a, n);
        return (matrix_value){e.status, direction ? top_right_block(s, e.x, n) : e.x};
    }

    bool is_real = !dtype_is(a->dtype, KIND_COMPLEX);
    lw_array *status = poison;
    triangular_form form =
        triangular_form_of(s, a,
                           &(lw_linalg_options){.size = sizeof(lw_linalg_options),
                                                .status = &status,
                                                .tolerance = iteration.tolerance,
                                                .max_sweeps = (int)iteration.max_sweeps});
    lw_array *t = form.t, *back = adjoint(s, form.z);
    if (direction)
        t = block_triangular(s, t, full_matmul(s, back, full_matmul(s, direction, form.z)));
    matrix_value value = run_kernel(
        s, t, (kernel_attributes){f == PRIMARY_LOG ? LANE_LOGM : LANE_SQRTM, n, is_real});
    lw_array *x = direction ? top_right_block(s, value.x, n) : value.x;
    x = full_matmul(s, full_matmul(s, form.z, x), back);
    return (matrix_value){lw_where(s, has_results(s, status), value.status, status),
                          is_real ? lw_copy(s, lw_real(s, x)) : x};
}
