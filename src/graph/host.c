#include "graph/host.h"

#include "array/list.h"
#include "base/lock.h"
#include "base/memory.h"
#include "devices/devices.h"
#include "graph/dispatch.h"
#include "graph/profile.h"

/* Each holds its operands, so the line must not grow without end. */
enum { LONGEST_LINE = 64 };

typedef struct waiting_effect {
    call call;
    arena memory;
    struct waiting_effect *next;
} waiting_effect;

static struct {
    waiting_effect *first;
    int length;
} line;

static lw_array *downloaded(lw_scope *s, lw_array *x) {
    if (!x->device) return x;
    int64_t start = profile_start();
    lw_array *copy = device_transfer(s, x, NULL);
    if (start) profile_note("to_host", list_view(1, &x), "", start);
    return copy;
}

static void perform_now(lw_scope *s, const call *c) {
    call copy = *c;
    array_list operands = list_new(s, c->operand_count);
    for (int i = 0; i < operands.count; i++) operands.items[i] = downloaded(s, c->operands[i]);
    copy.operands = operands.items;
    if (scope_ok(s) && call_infer(s, &copy)) c->primitive->perform(s, &copy);
    for (int i = 0; i < result_count_of(c->primitive, c->attributes) && scope_ok(s); i++)
        c->results[i] = device_transfer(s, c->results[i], c->device);
}

static waiting_effect *take_first_for(const device *d) {
    lock_acquire(LOCK_WAITING_EFFECTS);
    waiting_effect **link = &line.first;
    while (*link && (*link)->call.device != d) link = &(*link)->next;
    waiting_effect *taken = *link;
    if (taken) *link = taken->next;
    line.length -= taken != NULL;
    lock_release(LOCK_WAITING_EFFECTS);
    return taken;
}

static void discard(waiting_effect *effect) {
    arena_destroy(&effect->memory);
    memory_free(effect);
}

static void perform_waiting(lw_scope *s, const device *d) {
    for (waiting_effect *effect; scope_ok(s) && (effect = take_first_for(d));) {
        size_t mark = lw_scope_mark(s);
        perform_now(s, &effect->call);
        lw_scope_rewind(s, mark, NULL, 0);
        for (int i = 0; i < effect->call.operand_count; i++) lw_release(effect->call.operands[i]);
        discard(effect);
    }
}

static void put_in_line(lw_scope *s, const call *c) {
    waiting_effect *effect = memory_allocate(s, sizeof *effect);
    if (!effect) return;
    arena_init(&effect->memory);
    effect->next = NULL;
    effect->call = *c;
    effect->call.results = NULL;
    effect->call.attributes =
        attributes_copy(s, &effect->memory, &c->primitive->attributes, c->attributes, NULL);
    effect->call.operands =
        arena_copy(s, &effect->memory, c->operands, c->operand_count, sizeof(lw_array *));
    if (!scope_ok(s)) {
        discard(effect);
        return;
    }
    for (int i = 0; i < c->operand_count; i++) lw_retain(c->operands[i]);
    lock_acquire(LOCK_WAITING_EFFECTS);
    waiting_effect **end = &line.first;
    while (*end) end = &(*end)->next;
    *end = effect;
    bool is_full = ++line.length > LONGEST_LINE;
    lock_release(LOCK_WAITING_EFFECTS);
    if (is_full) perform_waiting(s, c->device);
}

void perform_on_host(lw_scope *s, const call *c) {
    if (c->primitive->flags & CAN_WAIT) {
        put_in_line(s, c);
        return;
    }
    perform_waiting(s, c->device);
    perform_now(s, c);
}

lw_array *on_host(lw_scope *s, lw_array *x) {
    if (x->device) perform_waiting(s, x->device);
    return downloaded(s, x);
}

void finish_work(lw_scope *s, const device *d) {
    if (!d) return;
    device_wait(s, d);
    perform_waiting(s, d);
}
