/* vmap of an lw_function. */
#include <inttypes.h>

#include "base/options.h"
#include "control/chunks.h"

typedef struct {
    vmap_ending end;
    int64_t chunk_size;
    int axes[]; /* of the inputs, then of the outputs */
} mapping;

static array_list call_mapped(lw_scope *s, array_list inputs, void *self) {
    const lw_function *f = self;
    const mapping *map = f->settings;
    array_list items = list_new(s, inputs.count);
    vmap_trace trace = vmap_begin(s, items.count, inputs.items, map->axes, items.items);
    array_list outputs = list_copy(s, routine_run(s, part_of(f, 0), items));
    map->end(s, trace, outputs.count, outputs.items, map->axes + inputs.count, map->chunk_size);
    return outputs;
}

lw_function *mapped_function(lw_scope *s, lw_function *f, const lw_vmap_options *options,
                             vmap_ending end) {
    lw_vmap_options given;
    options_read(s, "vmap", options, &given, sizeof given);
    if (given.chunk_size < 0)
        scope_fail(s, LW_ERROR_VALUE, "vmap: chunk_size cannot be %" PRId64, given.chunk_size);
    if (!function_check(s, "vmap", f)) return poison_function;
    size_t axis_count = (size_t)f->input_count + (size_t)f->output_count;
    lw_function *mapped =
        function_derive(s, call_mapped, f->input_count, f->output_count, (function_parts){{f}},
                        sizeof(mapping) + axis_count * sizeof(int));
    if (!scope_ok(s)) return poison_function;
    mapping *map = mapped->settings;
    map->end = end;
    map->chunk_size = given.chunk_size;
    for (int i = 0; i < f->input_count; i++) map->axes[i] = axis_at(given.in_axes, i);
    for (int i = 0; i < f->output_count; i++)
        map->axes[f->input_count + i] = axis_at(given.out_axes, i);
    return mapped;
}

lw_function *lw_vmap(lw_scope *s, lw_function *f, const lw_vmap_options *options) {
    return mapped_function(s, f, options, vmap_end);
}
