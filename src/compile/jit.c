/* The C interface of the compiler. */
#include "lanewise/jit.h"

#include <string.h>

#include "base/options.h"
#include "compile/program.h"

typedef struct {
    program_cache cache;
    bool has_specs; /* then the cache holds one program from the start */
    bool donated[];
} jit_settings;

static array_list call_compiled(lw_scope *s, array_list inputs, void *self) {
    jit_settings *jit = ((const lw_function *)self)->settings;
    program *p = cache_find(s, &jit->cache, jit->has_specs ? NULL : &inputs);
    if (!p) {
        p = program_new(s, part_of(self, 0), inputs, (donation){jit->donated, 1});
        cache_add(&jit->cache, p);
    }
    return program_run(s, p, inputs);
}

static void release_programs(void *cache) { cache_destroy(cache); }

lw_function *lw_jit_with(lw_scope *s, lw_function *f, const lw_jit_options *options) {
    lw_jit_options given;
    options_read(s, "jit", options, &given, sizeof given);
    if (!function_check(s, "jit", f)) return poison_function;
    size_t count = (size_t)f->input_count;
    lw_function *compiled = function_derive(s, call_compiled, f->input_count, f->output_count,
                                            (function_parts){{f}}, sizeof(jit_settings) + count);
    if (!scope_ok(s)) return poison_function;
    jit_settings *jit = compiled->settings;
    compiled->user = &jit->cache;
    compiled->release = release_programs;
    if (given.donated) memcpy(jit->donated, given.donated, count);
    jit->has_specs = given.specs && arrays_check(s, "jit", f->input_count, given.specs);
    if (jit->has_specs)
        cache_add(&jit->cache, program_new(s, routine_of(f), list_view(f->input_count, given.specs),
                                           (donation){jit->donated, 1}));
    return scope_ok(s) ? compiled : poison_function;
}

lw_function *lw_jit(lw_scope *s, lw_function *f) { return lw_jit_with(s, f, NULL); }

static program *program_for(lw_scope *s, lw_function *f, int count, lw_array *const *inputs) {
    if (!function_check(s, "explain", f) ||
        !function_check_counts(s, "explain", "the function", f, count, f->output_count) ||
        !arrays_check(s, "explain", count, inputs))
        return NULL;
    return program_new(s, routine_of(f), list_view(count, inputs), (donation){0});
}

const char *lw_explain(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs) {
    return program_explain(s, program_for(s, f, input_count, inputs));
}

int64_t lw_peak_bytes(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs) {
    int64_t bytes = program_plan(s, program_for(s, f, input_count, inputs)).peak_bytes;
    return bytes == INT64_MAX ? -1 : bytes;
}
