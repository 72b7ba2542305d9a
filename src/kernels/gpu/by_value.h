/* An element of any dtype that comes in a kernel's parameters, as two words. */

/* In the order of lw_dtype. */
#ifdef LACKS_FLOAT64
#    define IF_FLOAT64(text)
#else
#    define IF_FLOAT64(text) text
#endif
/* clang-format off */
#define REAL_DTYPES(X) \
    X(0, bool8) X(1, int8) X(2, int16) X(3, int32) X(4, int64) \
    X(5, uint8) X(6, uint16) X(7, uint32) X(8, uint64) \
    X(9, float16) X(10, bfloat16) X(11, float32) IF_FLOAT64(X(12, float64))
#define COMPLEX_DTYPES(X) X(13, complex64) IF_FLOAT64(X(14, complex128))

#define AS_MEMBER(number, dtype) TYPE(dtype) as_##dtype;
#define AS_NUMBER(number, dtype) number_of_##dtype = number,

enum { REAL_DTYPES(AS_NUMBER) COMPLEX_DTYPES(AS_NUMBER) };

typedef union {
    int64_t words[2];
    REAL_DTYPES(AS_MEMBER)
    COMPLEX_DTYPES(AS_MEMBER)
} any_element;
/* clang-format on */

static inline any_element element_of_words(int64_t low, int64_t high) {
    any_element element = {{low, high}};
    return element;
}

#define BY_VALUE(dtype, low, high) element_of_words(low, high).JOIN(as, _, dtype)
