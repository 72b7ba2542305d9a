/* Compiling whole functions, and seeing what came of it. */
#ifndef LANEWISE_JIT_H
#define LANEWISE_JIT_H

#include "function.h"

/* Set `size` to the size of this struct. Zero means the default in every other field, and so does
 * a NULL pointer to the whole. */
typedef struct {
    size_t size;
    /* The dtype and shape of each input. The function is then traced once, for all sizes. */
    lw_array *const *specs;
    /* For each input, whether the caller gives it up. Its memory may then hold a result, and using
     * it afterwards is an error. One that is borrowed, or that anything else holds, is left alone.
     */
    const bool *donated;
} lw_jit_options;

/* The same function, traced and compiled at the first call for each set of dtypes and shapes. It
 * keeps the 64 that were last used, and any thread may call it. */
LW_API lw_function *lw_jit(lw_scope *s, lw_function *f);
LW_API lw_function *lw_jit_with(lw_scope *s, lw_function *f, const lw_jit_options *options);

/* What `f` compiles to, for arrays or specs like `inputs`: its regions, buffers and peak memory.
 * The text is for people, belongs to the scope, and its form may change. */
LW_API const char *lw_explain(lw_scope *s, lw_function *f, int input_count,
                              lw_array *const *inputs);
/* The most bytes that its results and intermediate arrays take at once, with each symbolic size at
 * its upper bound; -1 if one has none. The kernels' scratch comes on top. */
LW_API int64_t lw_peak_bytes(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs);

/* Between these, the time of every operation on every thread is recorded. The end writes a trace
 * that Perfetto opens, atomically, unless `path` is NULL. It stops recording even after an error.
 */
LW_API void lw_profile_begin(lw_scope *s);
LW_API void lw_profile_end(lw_scope *s, const char *path);

#endif
