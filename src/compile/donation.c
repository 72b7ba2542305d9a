#include "compile/donation.h"

#include "graph/trace.h"
#include "ops/ops.h"

typedef struct {
    int64_t holders;
} donation_attributes;

/* The evaluator holds one more reference than the caller. */
static void donation_perform(lw_scope *s, const call *c) {
    static trace_token token = {.fate = "was donated to a jitted function, which may have written "
                                        "over it. Use that function's result, or donate a copy"};
    lw_array *given = c->operands[0], *taken = c->results[0];
    (void)s;
    taken->owner = given->owner;
    taken->data = given->data;
    shape_copy(taken->strides, given->rank, given->strides);
    if (array_is_exclusive(given, ((const donation_attributes *)c->attributes)->holders + 1))
        trace_attach_to_nothing(given, &token);
    else
        object_retain(taken->owner);
}

/* Only the compiler makes these, so it is not in the registry. */
static const primitive donate = {
    .name = "donate",
    .operand_count = 1,
    .result_count = 1,
    .attributes = SCHEMA(donation_attributes, FIELD(donation_attributes, holders, FIELD_INTEGER)),
    .shape = identity_shape,
    .flags = PERFORMS_ANYWHERE,
    .perform = donation_perform,
};

array_list take_donated(lw_scope *s, array_list arguments, donation given) {
    arguments = list_copy(s, arguments);
    for (int i = 0; given.marks && i < arguments.count; i++)
        if (given.marks[i])
            arguments.items[i] =
                apply(s, &donate, &(donation_attributes){given.holders}, &arguments.items[i]);
    return arguments;
}
