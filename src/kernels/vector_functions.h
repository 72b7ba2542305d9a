/* Calling a library function that takes and returns whole vectors.
 *
 * The library hands an unusual argument to scalar code, at ten times the cost. So the kinds that
 * are common in practice are replaced before the call, and their results mended after it. */

typedef scalar vector __attribute__((vector_size(VECTOR_BYTES)));
typedef __typeof__((vector){0} < 0) vector_bits;

/* A way to call `f`. One of a single argument ignores y. */
typedef vector (*vector_call)(vector_function f, vector x, vector y);

static inline vector call_unary(vector_function f, vector x, vector y) {
    (void)y;
    return ((vector(*)(vector))f)(x);
}

static inline vector call_binary(vector_function f, vector x, vector y) {
    return ((vector(*)(vector, vector))f)(x, y);
}

static inline vector zero_where(vector_bits mask, vector x) {
    return (vector)((vector_bits)x & ~mask);
}

/* Half of a masked softmax underflows. */
static inline vector call_exponential(vector_function f, vector x, vector y) {
    vector_bits underflows = x < (scalar)(sizeof(scalar) == sizeof(float) ? -104 : -746);
    return zero_where(underflows, call_unary(f, zero_where(underflows, x), y));
}

/* For x >= 0. Numbers from `least` on are all whole, so adding it rounds a smaller x. */
static inline vector_bits is_whole(vector x) {
    const scalar least = sizeof(scalar) == sizeof(float) ? 0x1p23 : 0x1p52;
    return (x >= least) | (x + least - least == x);
}

/* Powers such as x^3 meet negative numbers and zeros. For a whole y, x^y is |x|^y, with the sign of
 * x if y is odd. And for y > 0, a zero can be raised as a one, and put back. */
static inline vector call_power(vector_function f, vector x, vector y) {
    const vector zero = {0};
    const vector_bits sign_bit = (vector_bits)-zero;
    vector size = zero_where(sign_bit, y);
    vector_bits sign = (vector_bits)x & sign_bit & is_whole(size), vanishes = (x == 0) & (y > 0);
    vector base = zero_where(sign, x) + zero_where(~vanishes, zero + 1);
    vector power = zero_where(vanishes, call_binary(f, base, y));
    return (vector)((vector_bits)power | (sign & ~is_whole(size / 2)));
}

/* Unused lanes hold 1/2, which is on the fast path of nearly every function. */
static inline vector load_vector(const char *from, size_t bytes) {
    vector v = (vector){0} + (scalar)0.5;
    memcpy(&v, from, bytes);
    return v;
}

/* The tail is padded, so that an element's result does not depend on its position. */
static inline __attribute__((always_inline)) void call_on_each(vector_call call, vector_function f,
                                                               char *result, const char *x,
                                                               const char *y, size_t bytes) {
    size_t done = 0, rest = bytes % VECTOR_BYTES;
    for (; done < bytes - rest; done += VECTOR_BYTES) {
        vector answer =
            call(f, load_vector(x + done, VECTOR_BYTES), load_vector(y + done, VECTOR_BYTES));
        memcpy(result + done, &answer, VECTOR_BYTES);
    }
    if (rest == 0) return;
    vector answer = call(f, load_vector(x + done, rest), load_vector(y + done, rest));
    memcpy(result + done, &answer, rest);
}

static void map_vectors(scalar_op op, vector_function f, void *result, void *const *operands,
                        int64_t count) {
    const char *x = operands[0];
    size_t bytes = (size_t)count * sizeof(scalar);
    if (op == OP_EXP)
        call_on_each(call_exponential, f, result, x, x, bytes);
    else if (op == OP_POW)
        call_on_each(call_power, f, result, x, operands[1], bytes);
    else if (op < OP_ADD)
        call_on_each(call_unary, f, result, x, x, bytes);
    else
        call_on_each(call_binary, f, result, x, operands[1], bytes);
}
