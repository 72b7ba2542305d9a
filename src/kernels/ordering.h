/* Loops that compare elements. Each works on keys: signed integers of the element's width, whose
 * order is total. So NaN needs no branch, and the compiler may vectorise a search for the largest.
 */

#if defined(TYPE_BOOL8) || defined(TYPE_INT8) || defined(TYPE_UINT8)
typedef int8_t key;
#elif defined(TYPE_INT32) || defined(TYPE_UINT32) || defined(TYPE_FLOAT32)
typedef int32_t key;
#elif defined(TYPE_INT64) || defined(TYPE_UINT64) || defined(TYPE_FLOAT64)
typedef int64_t key;
#else
typedef int16_t key;
#endif

#if defined(IS_REAL_FLOAT) || defined(TYPE_FLOAT16) || defined(TYPE_BFLOAT16)
#    define IS_FLOATING
#endif

enum { SIGN_BIT = 8 * sizeof(key) - 1 };
#define LARGEST_KEY ((key)(UINT64_MAX >> (64 - SIGN_BIT)))

static inline key bits_of(scalar x) {
    key bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* `flip` is 0, or -1 for the reverse order. */
static inline key key_of(scalar x, key flip) {
#if defined(TYPE_BOOL8)
    return (key)((x ? LARGEST_KEY : ~LARGEST_KEY) ^ flip);
#elif defined(IS_FLOATING)
    key magnitude = bits_of(x) & LARGEST_KEY, infinity = bits_of(scalar_of_float(__builtin_inff()));
    key if_negative = (key)((bits_of(x) ^ flip) >> SIGN_BIT);
    key if_nan = (key)((infinity - magnitude) >> SIGN_BIT);
    return (key)((((magnitude ^ if_negative) - if_negative) & ~if_nan) | (LARGEST_KEY & if_nan));
#else
    return (key)(bits_of(x) ^ flip ^ (IS_SIGNED ? 0 : ~LARGEST_KEY));
#endif
}

static inline uint64_t unsigned_key(key k) { return (uint64_t)(int64_t)k ^ UINT64_C(1) << 63; }

static void make_keys(uint64_t *keys, const void *elements, int64_t count, bool reversed) {
    const scalar *x = elements;
    key flip = reversed ? -1 : 0;
    FOR_EACH(i, count) keys[i] = unsigned_key(key_of(x[i], flip));
}

static inline key largest_of(const scalar *x, int64_t count, key flip) {
    key largest = ~LARGEST_KEY;
    for (int64_t i = 0; i < count; i++) {
        key k = key_of(x[i], flip);
        largest = k > largest ? k : largest;
    }
    return largest;
}

/* It finds the first block with the largest key, then the part of that block, and then the place.
 */
static int64_t find_largest(const void *elements, int64_t count, bool reversed, uint64_t *found) {
    enum { BLOCK = 2048 / sizeof(scalar), PART = 256 / sizeof(scalar) };
    const scalar *x = elements;
    key flip = reversed ? -1 : 0, best = ~LARGEST_KEY;
    int64_t position = 0;
    for (int64_t first = 0; count > PART && first < count && best < LARGEST_KEY; first += BLOCK) {
        key largest = largest_of(x + first, count - first < BLOCK ? count - first : BLOCK, flip);
        position = largest > best ? first : position;
        best = largest > best ? largest : best;
    }
    while (count - position > PART && largest_of(x + position, PART, flip) != best)
        position += PART;
    int64_t end = count - position < PART ? count : position + PART;
    best = ~LARGEST_KEY;
    for (int64_t i = position; i < end; i++) {
        key k = key_of(x[i], flip);
        position += (i - position) & -(int64_t)(k > best);
        best = k > best ? k : best;
    }
    *found = unsigned_key(best);
    return position;
}

/* All the searches take each step together, so that their cache misses overlap. */
static void search(const search_run *run) {
    const scalar *values = run->values;
    const char *sorted = run->sorted;
    const int64_t *offsets = run->offsets;
    int64_t *positions = run->positions, count = run->count, stride = run->stride;
    bool passes_equals = run->passes_equals;
    FOR_EACH(i, count) positions[i] = 0;
    /* Each answer is among the `choices` positions from the current one on. */
    for (int64_t choices = run->length + 1; choices > 1; choices -= choices / 2) {
        int64_t half = choices / 2;
        FOR_EACH(i, count) {
            const char *probe = sorted + offsets[i] + (positions[i] + half - 1) * stride;
            key listed = key_of(*(const scalar *)probe, 0), sought = key_of(values[i], 0);
            positions[i] +=
                half & -(int64_t)((listed < sought) | (passes_equals & (listed == sought)));
        }
    }
}

/* Keys to sort, and the way back */

#if defined(TYPE_INT64) || defined(TYPE_UINT64) || defined(TYPE_FLOAT64)
typedef int64_t wide_key;
#else
typedef int32_t wide_key;
#endif

static inline scalar element_of(key k, key flip) {
#if defined(TYPE_BOOL8)
    key bits = (k ^ flip) > 0;
#elif defined(IS_FLOATING)
    key if_negative = (key)(k >> SIGN_BIT), magnitude = (key)((k ^ if_negative) - if_negative);
    key bits = (key)(magnitude | ((if_negative ^ flip) & (k ? ~LARGEST_KEY : 0)));
#else
    key bits = (key)(k ^ flip ^ (IS_SIGNED ? 0 : ~LARGEST_KEY));
#endif
    scalar x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static bool to_keys(void *keys, const void *elements, int64_t count, bool reversed) {
    const scalar *x = elements;
    key flip = reversed ? -1 : 0, lost = 0;
    FOR_EACH(i, count) {
        key k = key_of(x[i], flip);
        lost |= bits_of(element_of(k, flip)) ^ bits_of(x[i]);
        ((wide_key *)keys)[i] = (wide_key)k;
    }
    return lost != 0;
}

static void from_keys(void *result, const void *keys, int64_t count, bool reversed) {
    key flip = reversed ? -1 : 0;
    FOR_EACH(i, count) {
        ((scalar *)result)[i] = element_of((key)((const wide_key *)keys)[i], flip);
    }
}

static void restore_bits(void *sorted, const void *elements, int64_t count, bool reversed) {
    const scalar *x = elements;
    key flip = reversed ? -1 : 0;
    int64_t next_zero = 0, next_largest = count;
    for (int64_t i = 0; i < count; i++) {
        next_zero += key_of(x[i], flip) < 0;
        next_largest -= key_of(x[i], flip) == LARGEST_KEY;
    }
    for (int64_t i = 0; i < count; i++) {
        key k = key_of(x[i], flip);
        if (k == 0 && next_zero < count) ((scalar *)sorted)[next_zero++] = x[i];
        if (k == LARGEST_KEY && next_largest < count) ((scalar *)sorted)[next_largest++] = x[i];
    }
}
