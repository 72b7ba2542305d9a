#include "base/scope.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/memory.h"

enum { POLL_INTERVAL = 20 * MILLISECOND };

/* What lw_scope_new returns when it cannot allocate. Nothing writes to a failed scope. */
static lw_scope unallocated = {.status = LW_ERROR_MEMORY,
                               .message = "out of memory: cannot allocate a scope"};

static bool is_real(const lw_scope *s) { return s && s != &unallocated; }

void scope_init(lw_scope *s, const scope_host *host) {
    s->status = LW_OK;
    atomic_init(&s->cancelled, false);
    s->held = s->first_held;
    s->count = 0;
    s->capacity = COUNT_OF(s->first_held);
    s->host = host;
    s->host_state = NULL;
    s->next_poll = 0;
}

static void release_down_to(lw_scope *s, size_t mark) {
    while (s->count > mark) object_release(s->held[--s->count]);
}

void scope_destroy(lw_scope *s) {
    release_down_to(s, 0);
    if (s->held != s->first_held) memory_free(s->held);
}

lw_scope *lw_scope_new(void) {
    lw_scope *s = memory_try_allocate(sizeof *s);
    if (!s) return &unallocated;
    scope_init(s, NULL);
    return s;
}

void lw_scope_free(lw_scope *s) {
    if (!is_real(s)) return;
    scope_destroy(s);
    memory_free(s);
}

/* Errors */

void scope_fail(lw_scope *s, lw_status status, const char *format, ...) {
    if (!scope_ok(s)) return;
    s->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->message, sizeof s->message, format, arguments);
    va_end(arguments);
}

void lw_scope_fail(lw_scope *s, lw_status status, const char *message) {
    scope_fail(s, status == LW_OK ? LW_ERROR_VALUE : status, "%s",
               message ? message : "a callback failed");
}

lw_status lw_scope_status(const lw_scope *s) { return s ? s->status : LW_ERROR_VALUE; }

const char *lw_scope_message(const lw_scope *s) {
    if (!s) return "the scope is NULL; make one with lw_scope_new";
    return s->status == LW_OK ? "" : s->message;
}

void lw_scope_clear_error(lw_scope *s) {
    if (!is_real(s)) return;
    s->status = LW_OK;
    atomic_store(&s->cancelled, false);
}

void lw_scope_cancel(lw_scope *s) {
    if (is_real(s)) atomic_store(&s->cancelled, true);
}

void scope_poll(lw_scope *s) {
    if (!s->host || atomic_load(&s->cancelled)) return;
    int64_t now = clock_now();
    if (now < s->next_poll) return;
    bool waited = s->next_poll != 0; /* a short call never pays for asking */
    s->next_poll = now + POLL_INTERVAL;
    if (waited && s->host->is_interrupted(s)) lw_scope_cancel(s);
}

/* References */

static bool reserve(lw_scope *s, size_t needed) {
    if (needed <= s->capacity) return true;
    size_t capacity = needed > 2 * s->capacity ? needed : 2 * s->capacity;
    object **held = memory_allocate(s, saturating_multiply((int64_t)capacity, sizeof(object *)));
    if (!held) return false;
    memcpy(held, s->held, s->count * sizeof(object *));
    if (s->held != s->first_held) memory_free(s->held);
    s->held = held;
    s->capacity = capacity;
    return true;
}

bool scope_adopt(lw_scope *s, object *held) {
    if (!scope_ok(s) || !reserve(s, s->count + 1)) {
        object_release(held);
        return false;
    }
    s->held[s->count++] = held;
    return true;
}

static void free_object(object *self) { memory_free(self); }

void *scope_allocate(lw_scope *s, int64_t count, size_t item_size) {
    int64_t size = saturating_multiply(count, (int64_t)item_size);
    object *header = memory_allocate(s, size < 0 ? size : saturating_add(size, sizeof *header));
    if (!header) return NULL;
    object_init(header, free_object);
    return scope_adopt(s, header) ? memset(header + 1, 0, (size_t)size) : NULL;
}

size_t lw_scope_mark(const lw_scope *s) { return s ? s->count : 0; }

void lw_scope_rewind(lw_scope *s, size_t mark, lw_array *const *keep, size_t count) {
    if (!is_real(s) || mark >= s->count) return;
    if (count > 0 && !keep) {
        scope_fail(s, LW_ERROR_VALUE, "lw_scope_rewind: %zu arrays to keep, but no list", count);
        return;
    }
    /* `keep` may itself be memory that this rewind frees, so it is read first. */
    size_t end = s->count;
    if (!reserve(s, end + count)) return;
    for (size_t i = 0; i < count; i++) s->held[end + i] = object_retain((object *)keep[i]);
    release_down_to(s, mark);
    memmove(&s->held[mark], &s->held[end], count * sizeof(object *));
    s->count = mark + count;
}

void lw_retain(void *handle) { object_retain(handle); }
void lw_release(void *handle) { object_release(handle); }
