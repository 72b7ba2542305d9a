#include "devices/gpu/source.h"

source source_begin(lw_scope *s, const device *d) {
    source src = {{s}, d};
    if (!d->has_float64) write_text(&src.text, "#define LACKS_FLOAT64\n");
    source_include(&src, d->kind == DEVICE_CUDA ? "kernels/gpu/prelude_cuda.h"
                                                : "kernels/gpu/prelude_opencl.h");
    return src;
}

void source_include(source *src, const char *path) {
    write_text(&src->text, "#include \"%s\"\n", path);
}

void source_instantiate(source *src, const char *path, lw_dtype dtype, const char *suffix) {
    const char *name = source_dtype_name(dtype);
    if (dtype_real_part(dtype) == LW_FLOAT64 && !src->device->has_float64)
        scope_fail(src->text.scope, LW_ERROR_DEVICE, "%s has no double precision, which %s needs",
                   src->device->name, name);
    char capitals[16] = {0};
    for (int i = 0; name[i]; i++)
        capitals[i] = (char)(name[i] >= 'a' ? name[i] - 'a' + 'A' : name[i]);
    write_text(&src->text,
               "#define TYPE_%s\n#define DTYPE %s\n#include \"%s\" as %s\n"
               "#undef DTYPE\n#undef TYPE_%s\n",
               capitals, name, path, suffix, capitals);
}

void source_define(source *src, const char *macro, const char *format, ...) {
    write_text(&src->text, "#define %s ", macro);
    va_list arguments;
    va_start(arguments, format);
    write_list(&src->text, format, arguments);
    va_end(arguments);
    write_text(&src->text, "\n");
}

void source_use_dtype(source *src, lw_dtype dtype) {
    if (src->dtypes >> dtype & 1) return;
    if (!src->dtypes) source_include(src, "kernels/scalars/half.h");
    src->dtypes |= 1U << dtype;
    source_instantiate(src, "kernels/gpu/scalars.h", dtype, source_dtype_name(dtype));
}

void source_define_dtype(source *src, const char *macro, lw_dtype dtype) {
    source_use_dtype(src, dtype);
    source_define(src, macro, "%s", source_dtype_name(dtype));
}

gpu_kernel *source_compile(source *src) {
    lw_scope *s = src->text.scope;
    return scope_ok(s) ? gpu_compile(s, src->device, src->text.chars) : NULL;
}

const char *source_dtype_name(lw_dtype dtype) {
    return dtype == LW_BOOL ? "bool8" : dtypes[dtype].name;
}

#define NAME(op) [op] = #op

const char *scalar_op_name(scalar_op op) {
    static const char *const names[OP_COUNT] = {NAME(OP_NEGATIVE),     NAME(OP_ABS),
                                                NAME(OP_SIGN),         NAME(OP_FLOOR),
                                                NAME(OP_CEIL),         NAME(OP_TRUNC),
                                                NAME(OP_ROUND),        NAME(OP_SQRT),
                                                NAME(OP_EXP),          NAME(OP_EXPM1),
                                                NAME(OP_LOG),          NAME(OP_LOG1P),
                                                NAME(OP_LOG2),         NAME(OP_LOG10),
                                                NAME(OP_SIN),          NAME(OP_COS),
                                                NAME(OP_TAN),          NAME(OP_ASIN),
                                                NAME(OP_ACOS),         NAME(OP_ATAN),
                                                NAME(OP_SINH),         NAME(OP_COSH),
                                                NAME(OP_TANH),         NAME(OP_ASINH),
                                                NAME(OP_ACOSH),        NAME(OP_ATANH),
                                                NAME(OP_REAL),         NAME(OP_IMAG),
                                                NAME(OP_CONJ),         NAME(OP_INVERT),
                                                NAME(OP_ISNAN),        NAME(OP_ISINF),
                                                NAME(OP_ISFINITE),     NAME(OP_SIGNBIT),
                                                NAME(OP_ADD),          NAME(OP_SUBTRACT),
                                                NAME(OP_MULTIPLY),     NAME(OP_DIVIDE),
                                                NAME(OP_FLOOR_DIVIDE), NAME(OP_REMAINDER),
                                                NAME(OP_POW),          NAME(OP_MAXIMUM),
                                                NAME(OP_MINIMUM),      NAME(OP_ATAN2),
                                                NAME(OP_HYPOT),        NAME(OP_LOGADDEXP),
                                                NAME(OP_COPYSIGN),     NAME(OP_NEXTAFTER),
                                                NAME(OP_MAKE_COMPLEX), NAME(OP_MULTIPLY_NONZERO),
                                                NAME(OP_THREEFRY),     NAME(OP_AND),
                                                NAME(OP_OR),           NAME(OP_XOR),
                                                NAME(OP_LEFT_SHIFT),   NAME(OP_RIGHT_SHIFT),
                                                NAME(OP_EQUAL),        NAME(OP_NOT_EQUAL),
                                                NAME(OP_LESS),         NAME(OP_LESS_EQUAL),
                                                NAME(OP_WHERE),        NAME(OP_ERFC)};
    return names[op];
}

bool walk_of_layout(walk *w, layout axes, int64_t start) {
    if (axes.rank > WALK_AXES) return false;
    *w = (walk){start};
    for (int i = 0; i < axes.rank; i++) w->strides[i] = axes.axes[i].stride;
    for (int i = 0; i < axes.rank - 1; i++) w->sizes[i] = axes.axes[i].size;
    return true;
}
