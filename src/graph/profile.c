#include "graph/profile.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/checked.h"
#include "base/lock.h"
#include "base/memory.h"
#include "lanewise/jit.h"

enum { MOST_EVENTS = 1 << 19 };

typedef struct event {
    const char *name;
    int64_t start, duration;
    int thread;
    phrase operands, detail;
    struct event *next;
} event;

atomic_bool is_profiling;

typedef struct {
    event *events; /* the latest first */
    int64_t count, dropped, start;
} recording;

static recording current;

static int thread_number(void) {
    static atomic_int numbered;
    static _Thread_local int own;
    return own ? own : (own = atomic_fetch_add(&numbered, 1) + 1);
}

static void describe(event *e, array_list operands) {
    for (int i = 0; i < operands.count; i++) {
        const lw_array *x = operands.items[i];
        phrase_append(&e->operands, "%s%s%s", i ? ", " : "", lw_dtype_name(x->dtype),
                      array_shape_phrase(x).chars);
        if (x->device) phrase_append(&e->operands, " on %s", x->device->name);
    }
}

/* A profile must not make the work fail, so without memory it only counts what it drops. */
void profile_note(const char *name, array_list operands, const char *detail, int64_t start) {
    int64_t end = clock_now();
    event *e = memory_try_allocate(sizeof *e);
    if (e) {
        *e = (event){name, start, end - start, thread_number()};
        describe(e, operands);
        phrase_append(&e->detail, "%s", detail);
    }
    lock_acquire(LOCK_PROFILE);
    bool is_kept = e && atomic_load(&is_profiling) && current.count < MOST_EVENTS;
    if (is_kept) {
        e->next = current.events;
        current.events = e;
    }
    ++*(is_kept ? &current.count : &current.dropped);
    lock_release(LOCK_PROFILE);
    if (!is_kept) memory_free(e);
}

void lw_profile_begin(lw_scope *s) {
    if (!scope_ok(s)) return;
    lock_acquire(LOCK_PROFILE);
    bool was_profiling = atomic_exchange(&is_profiling, true);
    if (!was_profiling) current = (recording){.start = clock_now()};
    lock_release(LOCK_PROFILE);
    if (was_profiling) scope_fail(s, LW_ERROR_VALUE, "profile: one is being recorded already");
}

/* A cut may have split a character, so everything but plain ASCII is replaced. */
static void write_text(FILE *out, const char *key, const char *text) {
    fprintf(out, "\"%s\":\"", key);
    for (; *text; text++) {
        bool is_plain = *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\';
        fputc(is_plain ? *text : '?', out);
    }
    fputc('"', out);
}

/* Times are in microseconds. Printing them as integers keeps the locale out of it. */
static void write_time(FILE *out, const char *key, int64_t nanoseconds) {
    nanoseconds = larger(nanoseconds, 0);
    fprintf(out, "\"%s\":%" PRId64 ".%03d,", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

/* Chrome's trace event format, with one complete event for each call. */
static void write_trace(FILE *out, recording done) {
    fprintf(out, "{\"otherData\":{\"dropped\":%" PRId64 "},\"traceEvents\":[", done.dropped);
    for (const event *e = done.events; e; e = e->next) {
        fprintf(out, "\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,", (int)getpid(), e->thread);
        write_time(out, "ts", e->start - done.start);
        write_time(out, "dur", e->duration);
        write_text(out, "name", e->name);
        fputs(",\"args\":{", out);
        write_text(out, "operands", e->operands.chars);
        if (e->detail.length > 0) {
            fputc(',', out);
            write_text(out, "detail", e->detail.chars);
        }
        fputs(e->next ? "}}," : "}}", out);
    }
    fputs("\n]}\n", out);
}

void lw_profile_end(lw_scope *s, const char *path) {
    lock_acquire(LOCK_PROFILE);
    bool was_profiling = atomic_exchange(&is_profiling, false);
    recording done = current;
    current.events = NULL;
    lock_release(LOCK_PROFILE);
    if (!was_profiling) scope_fail(s, LW_ERROR_VALUE, "profile: none is being recorded");
    if (path && scope_ok(s)) {
        atomic_file file = atomic_file_open(s, path);
        if (file.stream) write_trace(file.stream, done);
        atomic_file_close(s, file);
    }
    for (event *next; done.events; done.events = next) {
        next = done.events->next;
        memory_free(done.events);
    }
}
