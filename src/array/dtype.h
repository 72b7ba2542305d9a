/* What each dtype is, and how two of them mix. */
#ifndef LANEWISE_ARRAY_DTYPE_H
#define LANEWISE_ARRAY_DTYPE_H

#include "base/text.h"
#include "lanewise/array.h"

enum { DTYPE_COUNT = LW_COMPLEX128 + 1 };

/* Bits, so that a rule can name the kinds that it accepts. */
typedef enum {
    KIND_BOOL = 1,
    KIND_UNSIGNED = 2,
    KIND_SIGNED = 4,
    KIND_FLOAT = 8,
    KIND_COMPLEX = 16,
    KINDS_INTEGER = KIND_UNSIGNED | KIND_SIGNED,
    KINDS_EXACT = KIND_BOOL | KINDS_INTEGER,
    KINDS_INEXACT = KIND_FLOAT | KIND_COMPLEX,
    KINDS_REAL = KINDS_INTEGER | KIND_FLOAT,
    KINDS_ORDERED = KIND_BOOL | KINDS_REAL,
    KINDS_NUMBER = KINDS_REAL | KIND_COMPLEX,
    KINDS_ALL = KIND_BOOL | KINDS_NUMBER
} dtype_kinds;

typedef struct {
    const char *name;
    int size;
    dtype_kinds kind;
} dtype_facts;

extern const dtype_facts dtypes[DTYPE_COUNT];

static inline int dtype_size(lw_dtype dtype) { return dtypes[dtype].size; }
static inline bool dtype_is(lw_dtype dtype, dtype_kinds kinds) {
    return dtypes[dtype].kind & kinds;
}

/* The type of each part of a complex dtype; any other dtype is its own. */
static inline lw_dtype dtype_real_part(lw_dtype dtype) {
    return dtype == LW_COMPLEX64 ? LW_FLOAT32 : dtype == LW_COMPLEX128 ? LW_FLOAT64 : dtype;
}

/* The smallest complex type that holds an inexact one. */
static inline lw_dtype dtype_complex(lw_dtype dtype) {
    return dtype_real_part(dtype) == LW_FLOAT64 ? LW_COMPLEX128 : LW_COMPLEX64;
}

/* Half precision is only stored; its arithmetic is done in float32. */
static inline lw_dtype dtype_computed(lw_dtype dtype) {
    return dtype == LW_FLOAT16 || dtype == LW_BFLOAT16 ? LW_FLOAT32 : dtype;
}

/* What a floating-point function works in. */
static inline lw_dtype dtype_inexact(lw_dtype dtype) {
    return dtype_is(dtype, KINDS_EXACT) ? LW_FLOAT64 : dtype;
}

/* The first dtype of this kind and size; DTYPE_COUNT if there is none. */
int dtype_find(dtype_kinds kind, int64_t size);

lw_dtype dtype_promote(lw_dtype a, lw_dtype b);
/* The same for an array and a number written in a formula, which can only raise the kind. */
lw_dtype dtype_promote_literal(lw_dtype array, lw_dtype literal);

/* Whether `dtype` is a dtype at all, and is of one of `kinds`. Errors name `operation`. */
bool dtype_check(lw_scope *s, const char *operation, lw_dtype dtype, dtype_kinds kinds);

#endif
