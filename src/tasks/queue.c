#include "tasks/queue.h"

#include <inttypes.h>

#include "array/buffer.h"
#include "base/checked.h"
#include "base/memory.h"
#include "devices/devices.h"
#include "tasks/monitor.h"

typedef struct {
    record *first, *last;
    int64_t length;
} chain;

struct lw_queue {
    object header;
    chain records;
    int64_t capacity;
    int64_t extra_room; /* lent while readers wait for more records than it could hold */
    bool is_closed;
};

/* Chains */

static chain joined(chain front, chain back) {
    if (!front.last || !back.first) return front.last ? front : back;
    front.last->next = back.first;
    return (chain){front.first, back.last, front.length + back.length};
}

/* For a length from 1 to that of the whole. */
static chain cut_front(chain *whole, int64_t length) {
    chain front = {whole->first, whole->first, length};
    for (int64_t i = 1; i < length; i++) front.last = front.last->next;
    *whole = length < whole->length ? (chain){front.last->next, whole->last, whole->length - length}
                                    : (chain){0};
    front.last->next = NULL;
    return front;
}

static void discard(record *first) {
    for (record *each = first, *next; each; each = next) {
        next = each->next;
        for (int i = 0; i < each->count; i++) lw_release(each->arrays[i]);
        object_release(each->note);
        memory_free(each);
    }
}

/* Queues */

static void destroy(object *self) {
    discard(((lw_queue *)self)->records.first);
    memory_free(self);
}

lw_queue *lw_queue_new(lw_scope *s, int64_t capacity) {
    if (capacity < 1)
        scope_fail(s, LW_ERROR_VALUE, "Queue: the capacity must be at least 1, not %" PRId64,
                   capacity);
    lw_queue *q = memory_allocate(s, sizeof *q);
    if (!q) return NULL;
    *q = (lw_queue){.capacity = capacity};
    object_init(&q->header, destroy);
    return scope_adopt(s, &q->header) ? q : NULL;
}

bool queue_check(lw_scope *s, const char *operation, const lw_queue *q) {
    if (!q) scope_fail(s, LW_ERROR_VALUE, "%s: the queue is NULL", operation);
    return q && scope_ok(s);
}

const record *queue_front(const lw_queue *q) { return q->records.first; }

void lw_queue_close(lw_queue *q) {
    if (!q) return;
    monitor_enter();
    q->is_closed = true;
    monitor_wake(q);
    monitor_leave();
}

/* Records on their way in or out. */
typedef struct {
    lw_queue *q;
    chain records;
    int64_t wanted;
    int64_t loan; /* of room, until the records are taken */
} transfer;

/* Writing */

lw_array *with_own_memory(lw_scope *s, const char *operation, lw_array *x) {
    if (array_check(s, operation, x) && x->value) {
        array_tell_fate(s, operation, x);
        scope_fail(s, LW_ERROR_TYPE, "%s: an array is traced; in a traced function, use enqueue",
                   operation);
    }
    if (!scope_ok(s)) return poison;
    return buffer_is_borrowed(x->owner) ? device_duplicate(s, x) : x;
}

static lw_outcome try_to_put(void *context) {
    const transfer *t = context;
    lw_queue *q = t->q;
    if (q->is_closed) return LW_CLOSED;
    if (q->records.length - q->extra_room >= q->capacity) return LW_TIMED_OUT;
    q->records = joined(q->records, t->records);
    monitor_wake(q);
    return LW_DONE;
}

lw_outcome queue_put(lw_scope *s, const char *operation, lw_queue *q, array_list arrays,
                     object *note, double timeout) {
    if (!queue_check(s, operation, q)) return LW_FAILED;
    record *r =
        memory_allocate(s, (int64_t)(sizeof *r + (size_t)arrays.count * sizeof(lw_array *)));
    if (!r) return LW_FAILED;
    *r = (record){NULL, object_retain(note), arrays.count};
    for (int i = 0; i < arrays.count; i++) lw_retain(r->arrays[i] = arrays.items[i]);
    transfer t = {q, {r, r, 1}};
    lw_outcome outcome =
        monitor_wait(s, operation, &(request){q, try_to_put, &t, &q->is_closed}, timeout);
    if (outcome != LW_DONE) discard(r);
    return outcome;
}

/* Reading */

static lw_outcome try_to_take(void *context) {
    transfer *t = context;
    lw_queue *q = t->q;
    if (q->records.length < t->wanted && !q->is_closed) return LW_TIMED_OUT;
    if (q->records.length == 0) return LW_CLOSED;
    t->records = cut_front(&q->records, smaller(t->wanted, q->records.length));
    q->extra_room -= t->loan; /* at once, or a writer could fill it again */
    t->loan = 0;
    monitor_wake(q);
    return LW_DONE;
}

static void lend_room(lw_queue *q, int64_t room) {
    if (room == 0) return;
    monitor_enter();
    q->extra_room += room;
    monitor_wake(q);
    monitor_leave();
}

static void give_back(lw_queue *q, chain records) {
    monitor_enter();
    q->records = joined(records, q->records);
    monitor_wake(q);
    monitor_leave();
}

lw_outcome queue_take(lw_scope *s, const char *operation, lw_queue *q, int64_t wanted,
                      double timeout, record_reader read, void *context) {
    const int64_t beyond_memory = INT64_C(1) << 40; /* so that the sum of all loans fits */
    if (wanted < 1)
        scope_fail(s, LW_ERROR_VALUE, "%s: the number of records must be at least 1, not %" PRId64,
                   operation, wanted);
    if (!queue_check(s, operation, q)) return LW_FAILED;
    transfer t = {q, .wanted = wanted, .loan = clamp(wanted - q->capacity, 0, beyond_memory)};
    lend_room(q, t.loan);
    lw_outcome outcome =
        monitor_wait(s, operation, &(request){q, try_to_take, &t, &q->is_closed}, timeout);
    lend_room(q, -t.loan);
    if (outcome != LW_DONE) return outcome;

    for (const record *each = t.records.first; each && scope_ok(s); each = each->next)
        read(s, each, context);
    if (!scope_ok(s)) {
        give_back(q, t.records);
        return LW_FAILED;
    }
    discard(t.records.first);
    return LW_DONE;
}

/* The public forms */

bool record_list_check(lw_scope *s, const char *operation, int count, const void *list) {
    if (count < 0 || (count > 0 && !list))
        scope_fail(s, LW_ERROR_VALUE, "%s: a record of %d arrays %s", operation, count,
                   count < 0 ? "cannot be" : "has no list");
    return count == 0 || (count > 0 && list);
}

lw_outcome lw_queue_put(lw_scope *s, lw_queue *q, int count, lw_array *const *given,
                        double timeout) {
    if (!record_list_check(s, "put", count, given)) return LW_FAILED;
    size_t mark = lw_scope_mark(s);
    array_list arrays = list_new(s, count);
    for (int i = 0; i < arrays.count; i++) arrays.items[i] = with_own_memory(s, "put", given[i]);
    lw_outcome outcome = queue_put(s, "put", q, arrays, NULL, timeout);
    lw_scope_rewind(s, mark, NULL, 0);
    return outcome;
}

typedef struct {
    const char *operation;
    int count;
    lw_array **arrays;
    int64_t record_count;
} destination;

static void copy_out(lw_scope *s, const record *r, void *context) {
    destination *to = context;
    if (r->count != to->count)
        scope_fail(s, LW_ERROR_VALUE, "%s: a record has %d arrays, but %d are asked for",
                   to->operation, r->count, to->count);
    for (int i = 0; i < r->count && scope_ok(s); i++)
        to->arrays[to->record_count * to->count + i] = array_hold(s, r->arrays[i]);
    to->record_count++;
}

static lw_outcome get(lw_scope *s, lw_queue *q, int64_t *record_count, destination to,
                      double timeout) {
    int64_t wanted = *record_count;
    *record_count = 0;
    if (!record_list_check(s, to.operation, to.count, to.arrays)) return LW_FAILED;
    lw_outcome outcome = queue_take(s, to.operation, q, wanted, timeout, copy_out, &to);
    if (outcome == LW_DONE) *record_count = to.record_count;
    int64_t end = saturating_multiply(wanted, to.count);
    for (int64_t i = *record_count * to.count; i < end; i++) to.arrays[i] = poison;
    return outcome;
}

lw_outcome lw_queue_get(lw_scope *s, lw_queue *q, int count, lw_array **arrays, double timeout) {
    return get(s, q, &(int64_t){1}, (destination){"get", count, arrays}, timeout);
}

lw_outcome lw_queue_get_many(lw_scope *s, lw_queue *q, int64_t *record_count, int count,
                             lw_array **records, double timeout) {
    if (record_count)
        return get(s, q, record_count, (destination){"get_many", count, records}, timeout);
    scope_fail(s, LW_ERROR_VALUE, "get_many: the pointer to the number of records is NULL");
    return LW_FAILED;
}
