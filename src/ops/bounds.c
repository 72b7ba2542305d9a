/* The check that indices are in range: an effect, so that it also happens when they are traced. */
#include <inttypes.h>

#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/isa.h"
#include "devices/cpu/stream.h"
#include "ops/gather.h"

typedef struct {
    const char *operation;
    int64_t axis;
    lw_dim size, length;
} bounds_attributes;

static void bounds_shape(lw_scope *s, call *c) {
    lw_dtype dtype = c->operands[1]->dtype;
    if (c->operands[0]->dtype != LW_BOOL || (dtype != LW_INT64 && dtype != LW_UINT64))
        scope_fail(s, LW_ERROR_TYPE, "check_indices: takes a bool and a 64-bit integer");
}

typedef struct {
    const position_loops *loops;
    stream indices;
    index_bounds bounds;
    atomic_bool *any_outside;
} screening;

static void screen_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const screening *job = context;
    int64_t room[STREAM_PIECE];
    int64_t piece = stream_is_adjacent(&job->indices) ? end - begin : STREAM_PIECE;
    for (int64_t first = begin; first < end; first += piece) {
        int64_t count = smaller(piece, end - first);
        if (job->loops->any_outside(stream_read(&job->indices, first, count, room), count,
                                    job->bounds))
            atomic_store(job->any_outside, true);
    }
}

static void fail_at(lw_scope *s, const call *c, int64_t index) {
    const bounds_attributes *a = c->attributes;
    phrase what = {0};
    if (a->length == 1)
        phrase_append(&what, "index ");
    else
        phrase_append(&what, "a slice of %" PRId64 " from index ", a->length);
    if (c->operands[1]->dtype == LW_INT64)
        phrase_append(&what, "%" PRId64, index);
    else
        phrase_append(&what, "%" PRIu64, (uint64_t)index);
    scope_fail(s, LW_ERROR_INDEX, "%s%s%s is out of range for axis %" PRId64 ", of size %" PRId64,
               a->operation, *a->operation ? ": " : "", what.chars, a->axis, a->size);
}

/* Names the first that is out of range in an active item, if there is one. */
static void find_culprit(lw_scope *s, const call *c, index_bounds bounds, arena *memory) {
    stream active = stream_of(s, memory, c->operands[0], 0, c->batch_rank, c->batch);
    stream given = stream_of(s, memory, c->operands[1], 0, c->batch_rank, c->batch);
    int64_t index_room[STREAM_PIECE];
    char flag_room[STREAM_PIECE];
    int64_t total = shape_size(s, c->batch_rank, c->batch);
    for (int64_t first = 0; first < total && scope_continues(s); first += STREAM_PIECE) {
        int64_t count = smaller(STREAM_PIECE, total - first);
        const int64_t *indices = stream_read(&given, first, count, index_room);
        const char *flags = stream_read(&active, first, count, flag_room);
        for (int64_t i = 0; i < count && scope_ok(s); i++)
            if (flags[i] && outside_bit(indices[i], bounds) >> 63) fail_at(s, c, indices[i]);
        scope_poll(s);
    }
}

bool any_index_outside(lw_scope *s, const lw_array *indices, uint64_t wrap, uint64_t last) {
    arena memory;
    arena_init(&memory);
    atomic_bool any_outside = false;
    screening job = {isa_current(s)->loops[LW_INT64]->positions,
                     stream_of(s, &memory, indices, 0, indices->rank, indices->shape),
                     {wrap, last},
                     &any_outside};
    parallel_run(s, &(parallel_loop){.count = array_size(indices),
                                     .unit_nanoseconds = 0.15,
                                     .run = screen_range,
                                     .context = &job});
    arena_destroy(&memory);
    return any_outside;
}

static void bounds_perform(lw_scope *s, const call *c) {
    const bounds_attributes *a = c->attributes;
    index_bounds bounds = {c->operands[1]->dtype == LW_INT64 ? (uint64_t)a->size : 0,
                           (uint64_t)a->size - (uint64_t)a->length};
    if (!any_index_outside(s, c->operands[1], bounds.wrap, bounds.last)) return;
    arena memory;
    arena_init(&memory);
    find_culprit(s, c, bounds, &memory);
    arena_destroy(&memory);
}

const primitive check_indices_primitive = {
    .name = "check_indices",
    .operand_count = 2,
    .flags = HAS_EFFECT,
    .attributes = SCHEMA(bounds_attributes, FIELD(bounds_attributes, operation, FIELD_TEXT),
                         FIELD(bounds_attributes, axis, FIELD_INTEGER),
                         FIELD(bounds_attributes, size, FIELD_DIM),
                         FIELD(bounds_attributes, length, FIELD_DIM)),
    .shape = bounds_shape,
    .perform = bounds_perform,
};

lw_array *checked_indices(lw_scope *s, const char *operation, lw_array *indices, int axis,
                          lw_dim size, lw_dim length) {
    if (!dtype_is(indices->dtype, KINDS_INTEGER))
        scope_fail(s, LW_ERROR_INDEX,
                   "%s%sindices must be integers, not %s; convert them with astype", operation,
                   *operation ? ": " : "", lw_dtype_name(indices->dtype));
    lw_array *wide = lw_astype(s, indices, LW_INT64);
    apply(s, &check_indices_primitive, &(bounds_attributes){operation, axis, size, length},
          (lw_array *[]){effect_predicate(), indices->dtype == LW_UINT64 ? indices : wide});
    return wide;
}
