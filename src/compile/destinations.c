#include "compile/destinations.h"

#include <sys/mman.h>
#include <unistd.h>

#include "devices/devices.h"
#include "devices/gpu/gpu.h"
#include "graph/dispatch.h"
#include "graph/evaluate.h"
#include "graph/profile.h"
#include "graph/region_node.h"
#include "graph/trace.h"

static bool fits(const lw_array *result, const lw_array *destination) {
    return result->dtype == destination->dtype &&
           shape_equal(result->rank, result->shape, destination->rank, destination->shape);
}

/* A GPU's whole-array kernels write from the start of a buffer. */
static bool can_be_made_in(const lw_array *result, const lw_array *place) {
    return place && place->device == result->device && fits(result, place) &&
           (!place->device || gpu_offset(place->owner, place->data) == 0);
}

/* Replaces the call's declared results by their destinations. Returns whether any has one. */
static bool take_destinations(const call *c, const node *n, lw_array *const *by_value) {
    bool has_taken = false;
    for (int i = 0; i < n->result_count; i++) {
        lw_array *place = by_value[n->results[i].number];
        if (!can_be_made_in(c->results[i], place)) continue;
        c->results[i] = place;
        has_taken |= array_size(place) > 0;
    }
    return has_taken;
}

static void run_region_of(lw_scope *s, const node *n, const call *c) {
    if (is_fused(n)) {
        device_run(s, fused_region_of(n->attributes), c->operands, c->results);
        return;
    }
    region r;
    call_lower(s, c, &r);
    device_run(s, &r, c->operands, c->results);
    region_destroy(&r);
}

static void run_node(lw_scope *s, const node *n, lw_array **operands, lw_array **results,
                     void *by_value) {
    call c = {.primitive = n->primitive,
              .attributes = n->attributes,
              .operand_count = n->operand_count,
              .operands = operands,
              .results = results};
    bool is_region = is_fused(n) || n->primitive->lower;
    if (!is_region || !call_infer(s, &c) || !take_destinations(&c, n, by_value)) {
        apply_into(s, n->primitive, n->attributes, n->operand_count, operands, results);
        return;
    }
    for (int i = 0; i < n->result_count; i++)
        if (!results[i]->owner) device_allocate(s, results[i]);
    if (scope_ok(s)) run_region_of(s, n, &c);
}

/* The ordinary evaluator binds sizes that depend on data, and a profile times its calls. */
static bool needs_ordinary_evaluator(const graph *g) {
    if (!g || profile_start()) return true;
    for (const node *n = g->first; n; n = n->next)
        if (attributes_are_symbolic(&n->primitive->attributes, n->attributes)) return true;
    return false;
}

static array_list run_toward(lw_scope *s, const graph *g, array_list inputs,
                             array_list destinations) {
    graph_match(s, g, inputs.items);
    array_list by_value = list_new(s, g->value_count), results = list_new(s, g->output_count);
    if (!scope_ok(s)) return empty_list;
    for (int i = 0; i < g->output_count; i++)
        by_value.items[g->outputs[i]->number] = destinations.items[i];
    graph_interpret(s, g, inputs.items, results.items, run_node, by_value.items, true);
    return results;
}

static bool are_usable(lw_scope *s, const program *p, array_list inputs, array_list destinations) {
    if (inputs.count != p->traced->input_count - 1 || destinations.count != p->traced->output_count)
        scope_fail(s, LW_ERROR_VALUE, "jit: %d arguments and %d destinations do not fit a program",
                   inputs.count, destinations.count);
    if (is_tracing()) scope_fail(s, LW_ERROR_VALUE, "jit: a traced call cannot have destinations");
    for (int i = 0; i < inputs.count; i++) array_check_concrete(s, "jit", inputs.items[i]);
    for (int i = 0; i < destinations.count; i++)
        if (array_check_concrete(s, "jit", destinations.items[i]) &&
            !array_is_row_major(destinations.items[i]))
            scope_fail(s, LW_ERROR_VALUE, "jit: destination %d is not row-major", i);
    return scope_ok(s);
}

/* A host's large array is often fresh from the system, and to fault it in by small pages can take
 * as long as a decomposition. Neighbours in its heap can share a huge page. */
static void ask_for_huge_pages(const lw_array *x) {
#ifdef MADV_HUGEPAGE
    enum { SMALLEST_ADVISED = 1 << 20 };
    int64_t size = array_size(x) * dtype_size(x->dtype);
    if (x->device || size < SMALLEST_ADVISED) return;
    size_t before = (uintptr_t)x->data % (size_t)sysconf(_SC_PAGESIZE);
    madvise(x->data - before, before + (size_t)size, MADV_HUGEPAGE);
#else
    (void)x;
#endif
}

void program_run_into(lw_scope *s, const program *p, array_list inputs, array_list destinations) {
    if (!p || !are_usable(s, p, inputs, destinations)) return;
    for (int i = 0; i < destinations.count; i++) ask_for_huge_pages(destinations.items[i]);
    array_list results = needs_ordinary_evaluator(p->compiled)
                             ? program_run(s, p, inputs)
                             : run_toward(s, p->compiled, inputs, destinations);
    for (int i = 0; i < results.count && scope_ok(s); i++) {
        lw_array *x = results.items[i], *place = destinations.items[i];
        if (!fits(x, place))
            scope_fail(s, LW_ERROR_VALUE, "jit: result %d is %s%s, but its destination is %s%s", i,
                       lw_dtype_name(x->dtype), array_shape_phrase(x).chars,
                       lw_dtype_name(place->dtype), array_shape_phrase(place).chars);
        else if (x != place && array_size(x) > 0)
            device_copy(s, x, place);
    }
}
