/* Calling a library function that takes and returns whole vectors. */

typedef scalar vector __attribute__((vector_size(VECTOR_BYTES)));

/* Unused lanes hold 1/2, which is on the fast path of nearly every function. */
static inline vector load_vector(const char *from, size_t bytes) {
    vector v = (vector){0} + (scalar)0.5;
    memcpy(&v, from, bytes);
    return v;
}

static inline void apply_once(vector_function f, int arity, char *result, void *const *operands,
                              size_t offset, size_t bytes) {
    vector x = load_vector((const char *)operands[0] + offset, bytes);
    vector y = load_vector((const char *)operands[arity - 1] + offset, bytes);
    vector answer = arity == 1 ? ((vector(*)(vector))f)(x) : ((vector(*)(vector, vector))f)(x, y);
    memcpy(result + offset, &answer, bytes);
}

/* The tail is padded, so that an element's result does not depend on its position. */
static void map_vectors(vector_function f, int arity, void *result, void *const *operands,
                        int64_t count) {
    size_t total = (size_t)count * sizeof(scalar), offset = 0;
    for (; offset + VECTOR_BYTES <= total; offset += VECTOR_BYTES)
        apply_once(f, arity, result, operands, offset, VECTOR_BYTES);
    if (offset < total) apply_once(f, arity, result, operands, offset, total - offset);
}

/* The library takes a lane that underflows aside, at ten times the cost, and a masked softmax is
 * half made of those. */
static inline void exponential_once(vector_function f, char *result, const char *from,
                                    size_t bytes) {
    const scalar underflow = sizeof(scalar) == sizeof(float) ? -104 : -746;
    vector x = load_vector(from, bytes);
    __typeof__(x < underflow) kept = ~(x < underflow);
    vector answer = ((vector(*)(vector))f)((vector)((__typeof__(kept))x & kept));
    answer = (vector)((__typeof__(kept))answer & kept);
    memcpy(result, &answer, bytes);
}

static void map_exponential(vector_function f, void *result, const void *x, int64_t count) {
    size_t total = (size_t)count * sizeof(scalar), offset = 0;
    for (; offset + VECTOR_BYTES <= total; offset += VECTOR_BYTES)
        exponential_once(f, (char *)result + offset, (const char *)x + offset, VECTOR_BYTES);
    if (offset < total)
        exponential_once(f, (char *)result + offset, (const char *)x + offset, total - offset);
}
