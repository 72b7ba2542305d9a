#include "devices/gpu/whole/launch.h"

#include "devices/gpu/source.h"

enum { GROUP_SIZE = 128, MOST_ARRAYS = 5 };

static gpu_kernel *finish(source *src, const char *name) {
    phrase path = {0};
    phrase_append(&path, "kernels/gpu/whole_%s.h", name);
    source_include(src, path.chars);
    return source_compile(src);
}

gpu_kernel *untyped_kernel(lw_scope *s, const device *d, const char *name) {
    if (!scope_ok(s)) return NULL;
    source src = source_begin(s, d);
    return finish(&src, name);
}

gpu_kernel *converting_kernel(lw_scope *s, const device *d, const char *name, lw_dtype from,
                              lw_dtype dtype) {
    if (!scope_ok(s)) return NULL;
    source src = source_begin(s, d);
    source_define_dtype(&src, "ELEMENT", dtype);
    source_define(&src, "SOURCE", "%s", source_dtype_name(from));
    source_define(&src, "IS_ORDERED", "%d", dtype_is(dtype, KINDS_ORDERED));
    return finish(&src, name);
}

gpu_kernel *ring_kernel(lw_scope *s, const device *d, const char *name, lw_dtype dtype) {
    if (dtype_is(dtype, KIND_SIGNED)) dtype = dtype_find(KIND_UNSIGNED, dtype_size(dtype));
    return converting_kernel(s, d, name, dtype, dtype);
}

void launch_groups(lw_scope *s, gpu_kernel *kernel, int64_t group_count, int group_size,
                   whole_arguments given) {
    if (group_count > INT32_MAX)
        scope_fail(s, LW_ERROR_DEVICE, "the operation has too many elements for one launch");
    if (!scope_ok(s)) return;
    gpu_argument arguments[MOST_ARRAYS + 1];
    int count = given.array_count;
    for (int i = 0; i < count; i++)
        arguments[i] = buffer_argument(given.arrays[given.arrays[i] ? i : count - 1]);
    arguments[count] = (gpu_argument){NULL, given.plan, given.plan_size};
    gpu_launch(s, kernel, group_count, group_size, count + 1, arguments);
}

void launch_threads(lw_scope *s, gpu_kernel *kernel, int64_t thread_count, whole_arguments given) {
    if (!scope_ok(s)) return;
    int group_size = (int)smaller(GROUP_SIZE, gpu_largest_group(kernel));
    launch_groups(s, kernel, divide_up(thread_count, group_size), group_size, given);
}
