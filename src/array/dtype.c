#include "array/dtype.h"

#include "base/checked.h"
#include "base/scope.h"

const dtype_facts dtypes[DTYPE_COUNT] = {
    [LW_BOOL] = {"bool", 1, KIND_BOOL},
    [LW_INT8] = {"int8", 1, KIND_SIGNED},
    [LW_INT16] = {"int16", 2, KIND_SIGNED},
    [LW_INT32] = {"int32", 4, KIND_SIGNED},
    [LW_INT64] = {"int64", 8, KIND_SIGNED},
    [LW_UINT8] = {"uint8", 1, KIND_UNSIGNED},
    [LW_UINT16] = {"uint16", 2, KIND_UNSIGNED},
    [LW_UINT32] = {"uint32", 4, KIND_UNSIGNED},
    [LW_UINT64] = {"uint64", 8, KIND_UNSIGNED},
    [LW_FLOAT16] = {"float16", 2, KIND_FLOAT},
    [LW_BFLOAT16] = {"bfloat16", 2, KIND_FLOAT},
    [LW_FLOAT32] = {"float32", 4, KIND_FLOAT},
    [LW_FLOAT64] = {"float64", 8, KIND_FLOAT},
    [LW_COMPLEX64] = {"complex64", 8, KIND_COMPLEX},
    [LW_COMPLEX128] = {"complex128", 16, KIND_COMPLEX},
};

static bool is_dtype(lw_dtype dtype) { return (unsigned)dtype < DTYPE_COUNT; }

const char *lw_dtype_name(lw_dtype dtype) {
    return is_dtype(dtype) ? dtypes[dtype].name : "invalid";
}

size_t lw_dtype_size(lw_dtype dtype) { return is_dtype(dtype) ? (size_t)dtype_size(dtype) : 0; }

int dtype_find(dtype_kinds kind, int64_t size) {
    int dtype = 0;
    while (dtype < DTYPE_COUNT && (dtypes[dtype].kind != kind || dtypes[dtype].size != size))
        dtype++;
    return dtype;
}

/* The bytes of a float that holds every value of this dtype, as far as float64 can. */
static int64_t float_bytes(lw_dtype dtype) {
    int64_t size = dtype_size(dtype_real_part(dtype));
    return dtype_is(dtype, KINDS_INEXACT) ? size : smaller(2 * size, 8);
}

lw_dtype dtype_promote(lw_dtype a, lw_dtype b) {
    if (a == b) return a;
    lw_dtype low = dtypes[a].kind <= dtypes[b].kind ? a : b, high = low == a ? b : a;
    if (low == LW_BOOL) return high;

    if (dtype_is(high, KINDS_INTEGER)) {
        /* A signed type needs twice the bytes to hold an unsigned one. */
        int64_t needed =
            dtypes[low].kind == dtypes[high].kind ? dtype_size(low) : 2 * dtype_size(low);
        if (needed > 8) return LW_FLOAT64;
        return (lw_dtype)dtype_find(dtypes[high].kind, larger(needed, dtype_size(high)));
    }

    int64_t bytes = larger(float_bytes(low), float_bytes(high));
    if (bytes == 2 && !dtype_is(low, KIND_FLOAT)) return high;
    lw_dtype real = bytes == 8 ? LW_FLOAT64 : LW_FLOAT32;
    return dtype_is(high, KIND_COMPLEX) ? dtype_complex(real) : real;
}

lw_dtype dtype_promote_literal(lw_dtype array, lw_dtype literal) {
    if (dtype_is(array, KINDS_INTEGER) && dtype_is(literal, KINDS_EXACT)) return array;
    if (dtypes[literal].kind <= dtypes[array].kind) return array;
    return dtype_is(array, KIND_FLOAT) ? dtype_complex(array) : literal;
}

lw_dtype lw_promote_types(lw_scope *s, lw_dtype a, lw_dtype b) {
    bool valid = dtype_check(s, "promote_types", a, KINDS_ALL) &&
                 dtype_check(s, "promote_types", b, KINDS_ALL);
    return valid ? dtype_promote(a, b) : LW_FLOAT64;
}

static phrase kinds_phrase(dtype_kinds kinds) {
    static const struct {
        dtype_kinds kinds;
        const char *name;
    } names[] = {{KIND_BOOL, "bool"},
                 {KINDS_INTEGER, "integer"},
                 {KIND_FLOAT, "real floating-point"},
                 {KIND_COMPLEX, "complex"}};
    phrase text = {0};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (kinds & names[i].kinds)
            phrase_append(&text, "%s%s", text.length ? " or " : "", names[i].name);
    return text;
}

bool dtype_check(lw_scope *s, const char *operation, lw_dtype dtype, dtype_kinds kinds) {
    if (!is_dtype(dtype))
        scope_fail(s, LW_ERROR_TYPE, "%s: %d is not a dtype", operation, (int)dtype);
    else if (!dtype_is(dtype, kinds))
        scope_fail(s, LW_ERROR_TYPE, "%s: dtype %s is not supported; it takes %s dtypes", operation,
                   dtypes[dtype].name, kinds_phrase(kinds).chars);
    return scope_ok(s);
}
