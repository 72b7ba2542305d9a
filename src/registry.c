#include "registry.h"

/* clang-format off */
#define PRIMITIVES(X) \
    X(abs) \
    X(acos) \
    X(acosh) \
    X(add) \
    X(argmax) \
    X(argmin) \
    X(argsort) \
    X(asin) \
    X(asinh) \
    X(atan) \
    X(atan2) \
    X(atanh) \
    X(bitwise_and) \
    X(bitwise_invert) \
    X(bitwise_left_shift) \
    X(bitwise_or) \
    X(bitwise_right_shift) \
    X(bitwise_xor) \
    X(broadcast) \
    X(ceil) \
    X(check_indices) \
    X(check_sizes) \
    X(checkpoint) \
    X(complex) \
    X(concat) \
    X(cond) \
    X(conj) \
    X(convert) \
    X(copysign) \
    X(cos) \
    X(cosh) \
    X(cumulative_prod) \
    X(cumulative_sum) \
    X(custom_jvp) \
    X(custom_linear) \
    X(diagonal) \
    X(divide) \
    X(eig) \
    X(eigh) \
    X(eigvals) \
    X(eigvalsh) \
    X(equal) \
    X(exp) \
    X(expm1) \
    X(floor) \
    X(floor_divide) \
    X(gather) \
    X(hypot) \
    X(imag) \
    X(iota) \
    X(isfinite) \
    X(isinf) \
    X(isnan) \
    X(less) \
    X(less_equal) \
    X(log) \
    X(log10) \
    X(log1p) \
    X(log2) \
    X(logaddexp) \
    X(matmul) \
    X(max) \
    X(maximum) \
    X(min) \
    X(minimum) \
    X(multiply) \
    X(multiply_nonzero) \
    X(negative) \
    X(nextafter) \
    X(not_equal) \
    X(permute) \
    X(pow) \
    X(prod) \
    X(pure_callback) \
    X(real) \
    X(recurrence) \
    X(remainder) \
    X(report_status) \
    X(reshape) \
    X(round) \
    X(scan) \
    X(scatter_add) \
    X(scatter_set) \
    X(searchsorted) \
    X(sign) \
    X(signbit) \
    X(sin) \
    X(sinh) \
    X(size) \
    X(slice) \
    X(solve) \
    X(sort) \
    X(sqrt) \
    X(stop_gradient) \
    X(subtract) \
    X(sum) \
    X(svd) \
    X(svdvals) \
    X(tan) \
    X(tanh) \
    X(threefry) \
    X(to_device) \
    X(trunc) \
    X(where) \
    X(while_loop)
/* clang-format on */

#define DECLARE(name) extern const primitive name##_primitive;
#define LIST(name) &name##_primitive,

PRIMITIVES(DECLARE)

const primitive *const registry[] = {PRIMITIVES(LIST) NULL};
