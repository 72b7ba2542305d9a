/* Joining the ranks' arrays along the first axis of the core. The operands are the predicate, the
 * array, and the lengths of all ranks. */

#include "base/checked.h"
#include "base/hash_table.h"
#include "devices/devices.h"
#include "dist/collective.h"
#include "lanewise/symbolic.h"
#include "ops/unchanged.h"

enum { SHARE = 1, LENGTHS = 2 };

typedef struct {
    collective common;
    int64_t core_rank;
    lw_dim total;
} gather_attributes;

static int gather_core_rank(const void *attributes, int operand) {
    int64_t core_rank = ((const gather_attributes *)attributes)->core_rank;
    return operand == SHARE ? (int)clamp(core_rank, 1, LW_MAX_RANK) : operand == LENGTHS;
}

static void gather_shape(lw_scope *s, call *c) {
    const gather_attributes *a = c->attributes;
    const lw_array *lengths = c->operands[LENGTHS];
    if (lengths->dtype != LW_INT64 || lengths->rank != 1 ||
        lengths->shape[0] != a->common.place.size)
        scope_fail(s, LW_ERROR_VALUE, "all_gather: needs one int64 length for each rank");
    lw_dim core[LW_MAX_RANK];
    int core_rank = gather_core_rank(a, SHARE);
    shape_copy(core, core_rank, core_shape(c, SHARE));
    core[0] = a->total;
    if (shape_check(s, "all_gather", core_rank, core))
        declare_result(s, c, 0, c->operands[SHARE]->dtype, core_rank, core);
}

/* Where this rank's share begins. */
static int64_t own_start(lw_scope *s, const gather_attributes *a, const int64_t *lengths,
                         int64_t own_length) {
    int64_t start = 0, total = 0;
    bool fits = lengths[a->common.place.rank] == own_length;
    for (int r = 0; r < a->common.place.size; r++) {
        if (r == a->common.place.rank) start = total;
        fits &= lengths[r] >= 0 && checked_add(total, lengths[r], &total);
    }
    if (!fits || total != a->total)
        scope_fail(s, LW_ERROR_VALUE, "%s: the lengths do not fit the shares", a->common.operation);
    return start;
}

/* The joined axis is outermost in memory, so that each rank's share is one run of bytes. */
static void gather_perform(lw_scope *s, const call *c) {
    const gather_attributes *a = c->attributes;
    lw_array *share = with_batch(s, c, SHARE);
    if (!has_other_ranks(s, c)) {
        if (!require(s, "all_gather", core_shape(c, SHARE)[0], DIM_EQUAL, a->total))
            scope_fail(s, LW_ERROR_VALUE, "all_gather: one rank's share must be the whole");
        c->results[0] = unchanged(s, share);
        return;
    }
    share = move_axis(s, share, c->batch_rank, 0);
    lw_array *lengths = host_array(s, LW_INT64, 1, &a->common.place.size);
    copy_to_host(s, c->operands[LENGTHS], lengths);
    if (!scope_ok(s)) return;
    int64_t start = own_start(s, a, (const int64_t *)lengths->data, share->shape[0]);
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, share->rank, share->shape);
    shape[0] = a->total;
    lw_array *joined = host_array(s, share->dtype, share->rank, shape);
    copy_to_host(s, share, slice_axis(s, joined, 0, start, share->shape[0], 1));

    intent own = intent_of(a->common.operation, LIST_OF(joined));
    own.hash = hash_bytes(own.hash, lengths->data, (size_t)a->common.place.size * sizeof(int64_t));
    phrase_append(&own.text, " in all");
    if (!exchange_open(s, a->common.operation, &own)) return;
    exchange_gather(s, joined, (const int64_t *)lengths->data);
    exchange_close(s);
    c->results[0] = move_axis(s, device_transfer(s, joined, c->device), 0, c->batch_rank);
}

static void gather_jvp(lw_scope *s, const call *c, lw_array *const *t, lw_array **out) {
    out[0] = apply(s, c->primitive, c->attributes,
                   (lw_array *[]){always_true, t[SHARE], c->operands[LENGTHS]});
}

/* Every rank has used this rank's share. */
static void gather_transpose(lw_scope *s, const call *c, lw_array *const *g, lw_array **out) {
    const collective *a = c->attributes;
    out[SHARE] = sum_over_ranks(s, "the derivative of all_gather", g[0]);
    if (a->place.size == 1) return;
    lw_array *before = slice_axis(s, c->operands[LENGTHS], 0, 0, a->place.rank, 1);
    lw_array *start = lw_sum(s, before, LW_ALL_AXES, NULL, false);
    lw_array *own = lw_add(s, start, iota(s, core_shape(c, SHARE)[0]));
    out[SHARE] = lw_take(s, out[SHARE], own, c->batch_rank);
}

const primitive all_gather_primitive = {
    .name = "all_gather",
    .operand_count = 3,
    .result_count = 1,
    .flags = HAS_EFFECT | PERFORMS_ANYWHERE,
    .attributes = SCHEMA(gather_attributes, COLLECTIVE_FIELDS,
                         FIELD(gather_attributes, core_rank, FIELD_INTEGER),
                         FIELD(gather_attributes, total, FIELD_DIM)),
    .core_rank_of = gather_core_rank,
    .shape = gather_shape,
    .perform = gather_perform,
    .can_inline = is_alone,
    .jvp = gather_jvp,
    .transpose = gather_transpose,
};

lw_array *join_shares(lw_scope *s, const char *operation, lw_array *x, int axis, lw_array *lengths,
                      lw_dim total) {
    gather_attributes attributes = {collective_named(s, operation), x->rank - axis, total};
    return apply(s, &all_gather_primitive, &attributes, (lw_array *[]){always_true, x, lengths});
}

lw_array *gather_lengths(lw_scope *s, const char *operation, lw_dim own, lw_dim *total) {
    job_place place = place_in_job(s, operation);
    lw_array *is_own = lw_equal(s, iota(s, place.size), lw_int(s, place.rank));
    lw_array *lengths = lw_where(s, is_own, size_value(s, own, LW_INT64), lw_int(s, 0));
    *total = own;
    if (place.size == 1) return lengths;
    phrase step = {0};
    phrase_append(&step, "%s (its lengths)", operation);
    lengths = sum_over_ranks(s, step.chars, lengths);
    *total = lw_dim_from(s, lw_sum(s, lengths, LW_ALL_AXES, NULL, false), 0, LW_UNBOUNDED);
    return lengths;
}

lw_array *lw_dist_all_gather(lw_scope *s, lw_array *x, int axis) {
    if (!array_check(s, "all_gather", x)) return poison;
    if (x->rank == 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "all_gather: a scalar has no axis to join along; give it one, as in x[None]");
    axis = axis_resolve(s, "all_gather", axis, x->rank);
    if (!scope_ok(s)) return poison;
    lw_dim total;
    lw_array *lengths = gather_lengths(s, "all_gather", x->shape[axis], &total);
    return join_shares(s, "all_gather", x, axis, lengths, total);
}
