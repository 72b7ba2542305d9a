/* Building the source of a kernel, in the language that kernels/gpu/prelude.h describes.
 *
 *     source src = source_begin(s, job->device);
 *     source_define_dtype(&src, "ELEMENT", x->dtype);
 *     source_define(&src, "COMBINE", "%s", scalar_op_name(op));
 *     source_include(&src, "kernels/gpu/my_kernel.h");
 *     gpu_kernel *kernel = source_compile(&src);
 *
 * The text can then say TYPE(ELEMENT) and APPLY(ELEMENT, COMBINE)(x, y). Every file of kernels/gpu/
 * is embedded, and may include others. Memory is the scope's, and so are errors, which stick. */
#ifndef LANEWISE_DEVICES_GPU_SOURCE_H
#define LANEWISE_DEVICES_GPU_SOURCE_H

#include "array/array.h"
#include "devices/gpu/gpu.h"
#include "devices/gpu/writer.h"
#include "kernels/gpu/walk.h"
#include "kernels/scalar_op.h"

typedef struct {
    writer text; /* anything may be written here */
    const device *device;
    unsigned dtypes; /* a bit for each that is in use */
} source;

/* The prelude of the device's dialect. */
source source_begin(lw_scope *s, const device *d);

/* By its path from src/. */
void source_include(source *src, const char *path);
/* An instance of a text that chooses its type by TYPE_FLOAT32 and the like, and may call it DTYPE.
 * Each name that it defines gains an underscore and the suffix. */
void source_instantiate(source *src, const char *path, lw_dtype dtype, const char *suffix);

__attribute__((format(printf, 3, 4))) void source_define(source *src, const char *macro,
                                                         const char *format, ...);

/* Brings in the operations of a dtype and the conversions into it, once. It is an error if the
 * device lacks the dtype. */
void source_use_dtype(source *src, lw_dtype dtype);
/* The same, and defines a macro as its name. */
void source_define_dtype(source *src, const char *macro, lw_dtype dtype);

/* NULL on error. */
gpu_kernel *source_compile(source *src);

/* What a source calls them: "float32", "bool8"; "OP_ADD". */
const char *source_dtype_name(lw_dtype dtype);
const char *scalar_op_name(scalar_op op);

/* An array is passed as a buffer and a walk or two. A kernel that takes `GLOBAL char *x, walk w`
 * finds element i at AT(type, x, walk_offset(w, i)). Returns false if there are too many axes. */
bool walk_of_layout(walk *w, layout axes, int64_t start);

/* Where the first element of an array on a device is in its buffer. */
static inline int64_t array_start(const lw_array *x) { return gpu_offset(x->owner, x->data); }

static inline gpu_argument buffer_argument(const lw_array *x) { return (gpu_argument){x->owner}; }
#define VALUE_ARGUMENT(variable) ((gpu_argument){NULL, &(variable), sizeof(variable)})

#endif
