#include "dist/exchange.h"

#include <sched.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/hash_table.h"

/* All of this belongs to the thread that set is_open. */
static atomic_bool is_open;
static bool is_out_of_step;
/* A busy slot holds the array that the transport works on, even after an error. */
static lw_array *slots[LW_DIST_SLOTS];
static int next_slot;
/* Agreeing allocates nothing, so that a rank can always take its leave. */
static uint64_t hash_sum;

/* Slots */

static bool is_free(lw_scope *s, int slot) {
    const lw_transport *t = job_transport();
    if (slots[slot] && scope_ok(s) && t->is_done(s, t->context, slot) && scope_ok(s)) {
        lw_release(slots[slot]);
        slots[slot] = NULL;
    }
    return !slots[slot];
}

static void give_way(lw_scope *s, int64_t nanoseconds) {
    begin_long_work(s);
    if (nanoseconds > 0)
        nanosleep(&(struct timespec){0, (long)nanoseconds}, NULL);
    else
        sched_yield();
    end_long_work(s);
}

/* Data moves only while we ask. But a rank that is early has nothing to move, and sleeps for a
 * sixteenth of the time that it has waited so far. */
static void wait_for(lw_scope *s, int slot, bool may_sleep) {
    int64_t start = clock_now();
    while (!is_free(s, slot) && scope_continues(s)) {
        int64_t waited = clock_now() - start;
        give_way(s, may_sleep && waited > MILLISECOND ? smaller(waited / 16, MILLISECOND) : 0);
        scope_poll(s);
    }
}

/* Negative after an error. */
static int claim_slot(lw_scope *s, lw_array *x) {
    int slot = next_slot;
    wait_for(s, slot, false);
    if (!scope_ok(s)) return -1;
    lw_retain(slots[slot] = x);
    next_slot = (slot + 1) % LW_DIST_SLOTS;
    return slot;
}

void exchange_advance(lw_scope *s) {
    for (int slot = 0; slot < LW_DIST_SLOTS; slot++) is_free(s, slot);
}

void exchange_wait(lw_scope *s) {
    for (int slot = 0; slot < LW_DIST_SLOTS; slot++) wait_for(s, slot, false);
}

/* Moving data, in pieces that an int can count */

void exchange_sum(lw_scope *s, lw_array *x) {
    const lw_transport *t = job_transport();
    lw_dtype part = dtype_is(x->dtype, KINDS_INTEGER) ? LW_UINT64 : dtype_real_part(x->dtype);
    int64_t count = scope_ok(s) ? array_bytes(x) / dtype_size(part) : 0;
    for (int64_t first = 0; first < count; first += t->largest_count) {
        int slot = claim_slot(s, x);
        if (slot < 0) return;
        t->start_sum(s, t->context, slot, x->data + first * dtype_size(part),
                     (int)smaller(t->largest_count, count - first), part);
    }
}

void exchange_broadcast(lw_scope *s, lw_array *x, int root) {
    const lw_transport *t = job_transport();
    int64_t bytes = scope_ok(s) ? array_bytes(x) : 0;
    for (int64_t first = 0; first < bytes; first += t->largest_count) {
        int slot = claim_slot(s, x);
        if (slot < 0) return;
        t->start_broadcast(s, t->context, slot, x->data + first,
                           (int)smaller(t->largest_count, bytes - first), root);
    }
}

/* Each piece is a gather of its own, to which a rank gives as much of its part as lies there. */
void exchange_gather(lw_scope *s, lw_array *x, const int64_t *lengths) {
    const lw_transport *t = job_transport();
    int *counts = scope_allocate(s, t->rank_count, 2 * sizeof *counts);
    if (!counts) return;
    int *offsets = counts + t->rank_count;
    int64_t bytes = array_bytes(x);
    for (int64_t first = 0; first < bytes; first += t->largest_count) {
        int64_t start = -first;
        for (int r = 0; r < t->rank_count; r++) {
            offsets[r] = (int)clamp(start, 0, t->largest_count);
            start += lengths[r] * (bytes / x->shape[0]);
            counts[r] = (int)clamp(start, 0, t->largest_count) - offsets[r];
        }
        int slot = claim_slot(s, x);
        if (slot < 0) return;
        t->start_gather(s, t->context, slot, x->data + first, counts, offsets);
        wait_for(s, slot, false);
    }
}

/* Agreeing */

intent intent_of(const char *operation, array_list arrays) {
    intent own = {.hash = hash_bytes(1, operation, strlen(operation))};
    phrase_append(&own.text, "calls %s", operation);
    if (arrays.count > 1) phrase_append(&own.text, " on %d arrays:", arrays.count);
    for (int i = 0; i < arrays.count; i++) {
        const lw_array *x = arrays.items[i];
        own.hash = hash_word(hash_word(own.hash, x->dtype), (uint64_t)x->rank);
        own.hash = hash_bytes(own.hash, x->shape, (size_t)x->rank * sizeof *x->shape);
        if (own.text.length + 1 < sizeof own.text.chars)
            phrase_append(&own.text, "%s %s %s", arrays.count > 1 ? "" : " on",
                          lw_dtype_name(x->dtype), array_shape_phrase(x).chars);
    }
    return own;
}

/* Unless all n hashes are h, their sum is n*h only by a chance of about n in 2^64. */
static bool all_agree(lw_scope *s, const intent *own) {
    const lw_transport *t = job_transport();
    int slot = claim_slot(s, always_true);
    if (slot < 0) return false;
    hash_sum = own->hash;
    t->start_sum(s, t->context, slot, &hash_sum, 1, LW_UINT64);
    wait_for(s, slot, true);
    return scope_ok(s) && hash_sum == own->hash * (uint64_t)t->rank_count;
}

/* Every rank's intent, or NULL. */
static const intent *compare_intents(lw_scope *s, const intent *own) {
    const lw_transport *t = job_transport();
    lw_array *all = host_array(s, LW_UINT8, 2, (lw_dim[]){t->rank_count, sizeof *own});
    int64_t *ones = scope_allocate(s, t->rank_count, sizeof *ones);
    if (!ones) return NULL;
    for (int r = 0; r < t->rank_count; r++) ones[r] = 1;
    intent *intents = (intent *)all->data;
    intents[t->rank] = *own;
    exchange_gather(s, all, ones);
    return scope_ok(s) ? intents : NULL;
}

static void fail_to_agree(lw_scope *s, const char *operation, const intent *intents) {
    int other = 1;
    while (other + 1 < job_transport()->rank_count && intents[other].hash == intents[0].hash)
        other++;
    bool read_alike = strcmp(intents[0].text.chars, intents[other].text.chars) == 0;
    scope_fail(s, LW_ERROR_VALUE, "%s: the ranks disagree: rank 0 %s, but rank %d %s", operation,
               intents[0].text.chars, other,
               read_alike ? "does so with other shapes or dtypes" : intents[other].text.chars);
}

static bool take_turn(lw_scope *s, const char *operation) {
    if (!scope_ok(s)) return false;
    if (atomic_exchange(&is_open, true)) {
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: another thread is in a collective, so the ranks cannot keep to one order",
                   operation);
        return false;
    }
    if (!is_out_of_step) return true;
    scope_fail(s, LW_ERROR_VALUE,
               "%s: this rank failed in the middle of a collective, and the job cannot go on",
               operation);
    atomic_store(&is_open, false);
    return false;
}

bool exchange_open(lw_scope *s, const char *operation, const intent *own) {
    if (!take_turn(s, operation)) return false;
    if (all_agree(s, own)) return true;
    const intent *intents = compare_intents(s, own);
    exchange_close(s);
    if (intents) fail_to_agree(s, operation, intents);
    return false;
}

void exchange_close(lw_scope *s) {
    exchange_wait(s);
    is_out_of_step = !scope_ok(s);
    atomic_store(&is_open, false);
}

void exchange_farewell(lw_scope *s) {
    if (!take_turn(s, "dist.finish")) return;
    intent own = {.hash = hash_word(1, 0)};
    phrase_append(&own.text, "has finished");
    size_t mark = lw_scope_mark(s);
    while (!all_agree(s, &own) && compare_intents(s, &own)) lw_scope_rewind(s, mark, NULL, 0);
    exchange_close(s);
}

void exchange_reset(void) {
    for (int slot = 0; slot < LW_DIST_SLOTS; slot++) {
        lw_release(slots[slot]);
        slots[slot] = NULL;
    }
    is_out_of_step = false;
}
