#include "io/program/contracts.h"

#include "base/checked.h"
#include "control/opaque.h"
#include "io/program/fields.h"

/* Each contract gives what is wrong, or NULL. */

static bool is_scalar_of(const value *v, lw_dtype dtype) {
    return v->dtype == dtype && v->rank == 0;
}

static bool takes(const graph *body, int64_t count) { return body && body->input_count == count; }

static bool have_same_inputs(const graph *a, const graph *b) {
    if (!takes(b, a->input_count)) return false;
    for (int i = 0; i < a->input_count; i++) {
        const value *x = a->inputs[i], *y = b->inputs[i];
        if (x->dtype != y->dtype || !shape_equal(x->rank, x->shape, y->rank, y->shape))
            return false;
    }
    return true;
}

static const char misfit_body[] = "its body does not have an input for each operand";

static const char *branch_fault(const call *c) {
    if (!takes(graph_named(c, "if_true"), c->operand_count - 1)) return misfit_body;
    return c->operands[0]->dtype == LW_BOOL ? NULL : "its condition is not a bool";
}

static const char *cond_fault(const call *c) {
    const char *fault = branch_fault(c);
    if (fault || have_same_inputs(graph_named(c, "if_true"), graph_named(c, "if_false")))
        return fault;
    return "it does not have two branches with the same inputs";
}

static const char *checkpoint_fault(const call *c) {
    return graph_named(c, "if_false") ? "it has two bodies" : branch_fault(c);
}

static const char *while_fault(const call *c) {
    const graph *test = graph_named(c, "test"), *body = graph_named(c, "body");
    if (!takes(body, c->operand_count)) return misfit_body;
    if (!have_same_inputs(body, test)) return "its test and its body do not have the same inputs";
    if (body->output_count >= c->operand_count) return "its state is longer than its operands";
    bool gives_bool = test->output_count == 1 && is_scalar_of(test->outputs[0], LW_BOOL);
    return gives_bool ? NULL : "its test does not give one bool";
}

static const char *scan_fault(const call *c) {
    if (!takes(graph_named(c, "body"), c->operand_count)) return misfit_body;
    bool fits =
        integer_named(c, "state_count") + integer_named(c, "sequence_count") < c->operand_count;
    return fits ? NULL : "its state and its sequences are longer than its operands";
}

static const char *custom_jvp_fault(const call *c) {
    if (!takes(graph_named(c, "body"), c->operand_count)) return misfit_body;
    bool fits = integer_named(c, "argument_count") < c->operand_count;
    return fits ? NULL : "it has more arguments than operands";
}

/* The sum, or -1 unless each is a rank. */
static int64_t sum_of_ranks(dim_list ranks) {
    int64_t sum = 0;
    for (int i = 0; i < ranks.count; i++) {
        if (ranks.items[i] < 0 || ranks.items[i] > LW_MAX_RANK) return -1;
        sum += ranks.items[i];
    }
    return sum;
}

static const char *custom_linear_fault(const call *c) {
    const opaque_attributes *map = c->attributes;
    if (map->core_ranks.count != c->operand_count || sum_of_ranks(map->core_ranks) < 0)
        return "it does not have a rank for each operand";
    if (map->result_ranks.count != map->result_dtypes.count ||
        sum_of_ranks(map->result_ranks) != map->result_sizes.count)
        return "the dtypes, ranks and sizes of its results do not agree";
    if (map->option < 1 || map->option > c->operand_count)
        return "its residuals are not among its operands";
    return c->operands[0]->dtype == LW_BOOL ? NULL : "its predicate is not a bool";
}

static const char *hermitian_function_fault(const call *c) {
    const graph *body = graph_named(c, "body");
    if (c->operand_count < 2 || !takes(body, c->operand_count)) return misfit_body;
    lw_dtype dtype = c->operands[1]->dtype;
    if (!dtype_is(dtype, KINDS_INEXACT) || dtype_computed(dtype) != dtype)
        return "its matrix is not of single or double precision";
    bool fits = is_scalar_of(body->inputs[1], dtype_real_part(dtype)) && body->output_count == 1 &&
                (is_scalar_of(body->outputs[0], dtype_real_part(dtype)) ||
                 is_scalar_of(body->outputs[0], dtype_complex(dtype)));
    return fits ? NULL : "its body is not a function of one eigenvalue";
}

static const char *dim_from_fault(const call *c) {
    return dim_is_symbol(integer_named(c, "symbol")) ? NULL : "what it defines is not a symbol";
}

static const char *split_fault(const call *c) {
    return integer_named(c, "core_rank") > 0 ? NULL : "it has no axis to cut";
}

static const char *qr_r_fault(const call *c) {
    return integer_named(c, "full_matrices") ? "it has no full form" : NULL;
}

static const char *threefry_fault(const call *c) {
    return c->operands[0]->dtype == LW_UINT64 ? NULL : "it takes uint64";
}

static const char *recurrence_fault(const call *c) {
    return dtype_is(c->operands[0]->dtype, KINDS_INEXACT) ? NULL : "it takes floating point";
}

static const struct {
    const char *name;
    const char *(*fault)(const call *c);
} contracts[] = {
    {"checkpoint", checkpoint_fault},
    {"cond", cond_fault},
    {"custom_jvp", custom_jvp_fault},
    {"custom_linear", custom_linear_fault},
    {"dim_from", dim_from_fault},
    {"hermitian_function", hermitian_function_fault},
    {"qr_r", qr_r_fault},
    {"recurrence", recurrence_fault},
    {"scan", scan_fault},
    {"split", split_fault},
    {"threefry", threefry_fault},
    {"while_loop", while_fault},
};

static const char *fault_of(const call *c) {
    const primitive *p = c->primitive;
    if (p->operand_count == ANY_COUNT ? c->operand_count < 1 : c->operand_count != p->operand_count)
        return "it has the wrong number of operands";
    if ((p->flags & HAS_EFFECT) && c->operands[0]->dtype != LW_BOOL)
        return "its predicate is not a bool";
    for (int i = 0; i < COUNT_OF(contracts); i++)
        if (strcmp(contracts[i].name, p->name) == 0) return contracts[i].fault(c);
    return NULL;
}

bool require_contract(lw_scope *s, const call *c) {
    const char *fault = scope_ok(s) ? fault_of(c) : NULL;
    if (fault) scope_fail(s, LW_ERROR_VALUE, "%s: %s", c->primitive->name, fault);
    return scope_ok(s);
}
