/* Putting a program of any kind through its paces, with inputs made up to suit it. */
#ifndef LANEWISE_TESTS_PROGRAM_TRIAL_H
#define LANEWISE_TESTS_PROGRAM_TRIAL_H

#include "io/program/graphs.h"
#include "lanewise/lanewise.h"

/* A program without arrays, from the texts of its sizes and its graphs. NULL on error. */
static inline lw_program *program_of_text(lw_scope *s, const char *sizes, const char *graphs) {
    lw_program *p = saved_program_new(s);
    if (!p) return NULL;
    p->info.version = NEWEST_VERSION;
    p->sizes = program_keep_text(s, p, sizes);
    p->graphs = program_keep_text(s, p, graphs);
    read_graphs(s, p);
    program_set_signature(s, p, NULL, NULL);
    return scope_ok(s) ? p : NULL;
}

typedef struct {
    dim_bindings bindings;
    int64_t next;
} size_choice;

static inline void choose_size(lw_scope *s, lw_dim symbol, void *context) {
    size_choice *choice = context;
    dim_range range = dim_bounds(symbol);
    dim_bind(s, &choice->bindings, symbol, clamp(choice->next++ % 4, range.low, range.high));
}

/* The first symbol is given the size `first`, if its bounds allow. */
static inline array_list inputs_for(lw_scope *s, const lw_program_info *info, int64_t first) {
    enum { MOST_ELEMENTS = 4096 };
    array_list inputs = list_new(s, info->input_count);
    size_choice choice = {.next = first};
    dim_bindings seen = {0};
    for (int i = 0; i < inputs.count; i++) {
        lw_named_spec spec = info->inputs[i];
        lw_dim shape[LW_MAX_RANK];
        for (int axis = 0; axis < spec.rank; axis++) {
            visit_symbols(s, spec.shape[axis], &seen, choose_size, &choice);
            shape[axis] = dim_substitute(s, spec.shape[axis], &choice.bindings);
        }
        lw_dim count = shape_size(s, spec.rank, shape);
        if (count < 0 || count > MOST_ELEMENTS) scope_fail(s, LW_ERROR_VALUE, "an input is large");
        int32_t *numbers = scope_allocate(s, count, sizeof *numbers);
        for (int k = 0; numbers && k < count; k++) numbers[k] = (k * k + i) % 11 - 3;
        lw_array *x = lw_array_copy_from(s, numbers, LW_INT32, spec.rank, shape);
        inputs.items[i] = lw_astype(s, x, spec.dtype);
    }
    return scope_ok(s) ? inputs : empty_list;
}

static inline array_list call_with(lw_scope *s, lw_function *f, array_list inputs) {
    array_list outputs = list_new(s, lw_function_output_count(f));
    lw_call(s, f, inputs.count, inputs.items, outputs.count, outputs.items);
    return scope_ok(s) ? outputs : empty_list;
}

typedef enum { BY_CALL, BY_VMAP, BY_JVP, BY_VJP, BY_AUTOCAST, TRIAL_COUNT } trial;

static inline void run_trial(lw_scope *s, lw_program *p, trial which, int64_t size) {
    lw_function *f = lw_program_function(s, p);
    array_list inputs = inputs_for(s, &p->info, size), outputs = list_new(s, p->info.output_count);
    if (which == BY_CALL) call_with(s, f, inputs);
    if (which == BY_AUTOCAST) call_with(s, lw_autocast(s, f, LW_FLOAT16), inputs);
    if (which == BY_JVP) call_with(s, lw_jvp(s, f), list_join(s, inputs, inputs));
    if (which == BY_VJP)
        call_with(s, lw_vjp(s, f, inputs.count, inputs.items, outputs.count, outputs.items),
                  outputs);
    for (int i = 0; which == BY_VMAP && i < inputs.count; i++)
        inputs.items[i] = lw_stack(s, 2, (lw_array *[]){inputs.items[i], inputs.items[i]}, 0);
    if (which == BY_VMAP) call_with(s, lw_vmap(s, f, NULL), inputs);
}

static inline void do_nothing(lw_scope *s) { (void)s; }
static inline bool is_out_of_time(lw_scope *s) { return s != NULL; }

/* A program may loop for ever, so each trial is cancelled when the library first asks, after 20 ms.
 * Returns how many gave results. The only error that is left on the scope is a lack of memory. */
static inline int try_program(lw_scope *s, lw_program *p, int64_t size) {
    static const scope_host impatient = {do_nothing, do_nothing, is_out_of_time};
    int succeeded = 0;
    for (trial which = 0; p && scope_ok(s) && which < TRIAL_COUNT; which++) {
        lw_scope own;
        scope_init(&own, &impatient);
        run_trial(&own, p, which, size);
        succeeded += scope_ok(&own);
        if (own.status == LW_ERROR_MEMORY) lw_scope_fail(s, own.status, own.message);
        scope_destroy(&own);
    }
    return succeeded;
}

#endif
