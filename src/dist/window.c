#include "dist/window.h"

#include <inttypes.h>

#include "base/checked.h"
#include "base/memory.h"
#include "dist/collective.h"

struct window {
    object header;
    void *handle; /* the transport's, or NULL once it is closed */
    int64_t row_count;
    window *next;
};

/* In the same order on every rank. Only a thread with an open exchange touches the list. */
static window *windows;

static void destroy(object *self) { memory_free(self); }

static void close_and_unlink(lw_scope *s, window **link) {
    const lw_transport *t = job_transport();
    window *w = *link;
    if (scope_ok(s)) t->close_window(s, t->context, w->handle);
    w->handle = NULL;
    *link = w->next;
    lw_release(w);
}

void windows_close_all(lw_scope *s) {
    while (windows) close_and_unlink(s, &windows);
}

static void close_dropped(lw_scope *s) {
    lw_dim count = 0;
    for (const window *w = windows; w; w = w->next) count++;
    lw_array *holders = host_array(s, LW_INT64, 1, &count);
    if (!scope_ok(s)) return;
    int64_t *next = (int64_t *)holders->data;
    for (window *w = windows; w; w = w->next) *next++ = atomic_load(&w->header.references) - 1;
    exchange_sum(s, holders);
    exchange_wait(s);
    next = (int64_t *)holders->data;
    for (window **link = &windows; *link && scope_ok(s);)
        if (*next++ == 0)
            close_and_unlink(s, link);
        else
            link = &(*link)->next;
}

/* Rank 0 sends one share at a time, so that no other rank needs room for the whole. */
static lw_array *receive_share(lw_scope *s, lw_array *matrix) {
    const lw_transport *t = job_transport();
    lw_array *own = poison;
    size_t mark = lw_scope_mark(s);
    for (int r = 0; r < t->rank_count && scope_ok(s); r++) {
        lw_dim start = share_start(s, matrix->shape[0], r, t->rank_count);
        lw_dim length = share_start(s, matrix->shape[0], r + 1, t->rank_count) - start;
        lw_array *share = host_array(s, matrix->dtype, 2, (lw_dim[]){length, matrix->shape[1]});
        if (t->rank == 0) copy_to_host(s, slice_axis(s, matrix, 0, start, length, 1), share);
        if (r > 0) exchange_broadcast(s, share, 0);
        exchange_wait(s);
        if (r == t->rank) own = share;
        lw_scope_rewind(s, mark, &own, 1);
    }
    return own;
}

window *window_open(lw_scope *s, lw_array *matrix) {
    const lw_transport *t = job_transport();
    if (divide_up(matrix->shape[0], t->rank_count) > INT32_MAX ||
        matrix->shape[1] > t->largest_count)
        scope_fail(s, LW_ERROR_VALUE,
                   "SharedTable: %" PRId64 " rows of %" PRId64
                   " elements are too many, or too long, for %d ranks",
                   matrix->shape[0], matrix->shape[1], t->rank_count);
    window *w = memory_allocate(s, sizeof *w);
    if (!w) return NULL;
    *w = (window){.row_count = matrix->shape[0]};
    object_init(&w->header, destroy);
    intent own = intent_of("SharedTable", LIST_OF(matrix));
    if (!scope_adopt(s, &w->header) || !exchange_open(s, "SharedTable", &own)) return NULL;
    close_dropped(s);
    lw_array *share = receive_share(s, matrix);
    if (scope_ok(s)) w->handle = t->open_window(s, t->context, share->data, array_bytes(share));
    if (scope_ok(s)) {
        w->next = windows;
        lw_retain(windows = w);
    }
    exchange_close(s);
    return scope_ok(s) ? w : NULL;
}

void window_access(lw_scope *s, const window *w, bool adds, const int64_t *rows, lw_array *matrix) {
    if (!w->handle) scope_fail(s, LW_ERROR_VALUE, "SharedTable: its job has finished");
    job_place place = place_in_job(s, "SharedTable");
    if (!scope_ok(s) || array_size(matrix) == 0) return;
    const lw_transport *t = job_transport();
    int64_t count = matrix->shape[0], width = matrix->shape[1], done = 0;
    int64_t most = smaller(count, t->largest_count / width);
    int *local = scope_allocate(s, most, sizeof *local);
    for (int r = 0; done < count && scope_ok(s);) {
        int64_t start = share_start(s, w->row_count, r, place.size);
        int64_t end = share_start(s, w->row_count, r + 1, place.size);
        int taken = 0;
        for (; taken < most && done + taken < count && rows[done + taken] < end; taken++)
            local[taken] = (int)(rows[done + taken] - start);
        if (taken > 0)
            t->access_rows(s, w->handle, r, adds, local, taken, (int)width, matrix->dtype,
                           matrix->data + done * width * dtype_size(matrix->dtype));
        done += taken;
        if (taken < most) r++;
    }
}
