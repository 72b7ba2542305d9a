#include "graph/trace.h"
#include "lanewise/transforms.h"

const char *lw_make_graph(lw_scope *s, lw_function *f, int input_count, lw_array *const *inputs) {
    if (!function_check_counts(s, "make_graph", "the function", f, input_count,
                               lw_function_output_count(f)) ||
        !arrays_check(s, "make_graph", input_count, inputs))
        return "";
    graph *g = trace_routine(s, "make_graph", TRACE_EVERYTHING, routine_of(f),
                             list_view(input_count, inputs));
    return g ? graph_print(s, g) : "";
}
