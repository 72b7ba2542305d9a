/* One rank's array, for all. The operands are the predicate and the array. */
#include <inttypes.h>

#include "base/hash_table.h"
#include "devices/devices.h"
#include "dist/collective.h"
#include "ops/unchanged.h"

typedef struct {
    collective common;
    int64_t root;
} root_attributes;

static void from_root_shape(lw_scope *s, call *c) {
    const root_attributes *a = c->attributes;
    if (a->root < 0 || a->root >= a->common.place.size)
        scope_fail(s, LW_ERROR_VALUE,
                   "broadcast: the root is %" PRId64 ", but the last rank is %" PRId64, a->root,
                   a->common.place.size - 1);
    declare_result(s, c, 0, c->operands[1]->dtype, 0, NULL);
}

static void from_root_perform(lw_scope *s, const call *c) {
    const root_attributes *a = c->attributes;
    lw_array *x = with_batch(s, c, 1);
    if (!has_other_ranks(s, c)) {
        c->results[0] = unchanged(s, x);
        return;
    }
    lw_array *copy = host_array(s, x->dtype, x->rank, x->shape);
    if (a->common.place.rank == a->root) copy_to_host(s, x, copy);
    intent own = intent_of(a->common.operation, LIST_OF(x));
    own.hash = hash_word(own.hash, (uint64_t)a->root);
    phrase_append(&own.text, " from root %" PRId64, a->root);
    if (!exchange_open(s, a->common.operation, &own)) return;
    exchange_broadcast(s, copy, (int)a->root);
    exchange_close(s);
    c->results[0] = device_transfer(s, copy, c->device);
}

static void from_root_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    out[0] = apply(s, c->primitive, c->attributes, (lw_array *[]){always_true, t[1]});
}

static void from_root_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    const root_attributes *a = c->attributes;
    lw_array *sum = sum_over_ranks(s, "the derivative of broadcast", g[0]);
    out[1] = lw_where(s, lw_bool(s, a->common.place.rank == a->root), sum, lw_int(s, 0));
}

const primitive from_root_primitive = {
    .name = "from_root",
    .operand_count = 2,
    .result_count = 1,
    .flags = HAS_EFFECT | PERFORMS_ANYWHERE,
    .attributes =
        SCHEMA(root_attributes, COLLECTIVE_FIELDS, FIELD(root_attributes, root, FIELD_INTEGER)),
    .shape = from_root_shape,
    .perform = from_root_perform,
    .can_inline = is_alone,
    .jvp = from_root_jvp,
    .transpose = from_root_transpose,
};

lw_array *lw_dist_broadcast(lw_scope *s, lw_array *x, int root) {
    if (!array_check(s, "broadcast", x)) return poison;
    root_attributes attributes = {collective_named(s, "broadcast"), root};
    return apply(s, &from_root_primitive, &attributes,
                 (lw_array *[]){always_true, lw_astype(s, x, x->dtype)});
}
