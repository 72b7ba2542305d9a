/* Queues and task groups. Tasks report through their errors or their own structs, since CHECK is
 * for one thread. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/block.h"
#include "base/clock.h"
#include "check.h"

static lw_outcome put_number(lw_scope *s, lw_queue *q, int64_t number, double timeout) {
    size_t mark = lw_scope_mark(s);
    lw_array *x = lw_array_wrap(s, &number, LW_INT64, 0, NULL, NULL, NULL, NULL);
    lw_outcome outcome = lw_queue_put(s, q, 1, &x, timeout);
    lw_scope_rewind(s, mark, NULL, 0);
    return outcome;
}

/* It reads the memory itself, which a cancel cannot come before. */
static int64_t number_in(const lw_array *x) { return *(const int64_t *)x->data; }

static lw_outcome get_number(lw_scope *s, lw_queue *q, int64_t *number, double timeout) {
    size_t mark = lw_scope_mark(s);
    lw_array *x;
    lw_outcome outcome = lw_queue_get(s, q, 1, &x, timeout);
    if (outcome == LW_DONE) *number = number_in(x);
    lw_scope_rewind(s, mark, NULL, 0);
    return outcome;
}

static bool next_is(lw_scope *s, lw_queue *q, int64_t wanted) {
    int64_t number = -1;
    return get_number(s, q, &number, 0) == LW_DONE && number == wanted;
}

/* One end of a queue, through which pass the numbers from `first` on. */
typedef struct {
    lw_queue *q;
    int64_t first;
    atomic_llong count, sum;
    lw_outcome last;
} party;

static void produce(lw_scope *s, void *user) {
    party *p = user;
    while ((p->last = put_number(s, p->q, p->first + p->count, LW_FOREVER)) == LW_DONE)
        p->sum += p->first + p->count++;
}

static void consume(lw_scope *s, void *user) {
    party *p = user;
    for (int64_t number; (p->last = get_number(s, p->q, &number, LW_FOREVER)) == LW_DONE;
         p->count++)
        p->sum += number;
}

static void await_count(party *p, int64_t count) {
    while (p->count < count) usleep(50);
}

static void fail_now(lw_scope *s, void *unused) {
    (void)unused;
    lw_scope_fail(s, LW_ERROR_INDEX, "record 7 is bad");
}

/* Both have done all that they can. The pause gives them time to fall asleep, or not quite. */
static void fail_once_they_block(lw_scope *s, void *user) {
    party *both = user;
    await_count(&both[0], 2);
    await_count(&both[1], 1);
    usleep((useconds_t)random_between(0, 300));
    fail_now(s, NULL);
}

static bool is_closed(lw_scope *s, lw_queue *q) { return put_number(s, q, -1, 0) == LW_CLOSED; }

static void an_error_ends_a_blocked_producer_and_consumer(lw_scope *s) {
    int64_t before = live_allocations();
    int closed = 0, rounds = 1000;
    for (int round = 0; round < rounds; round++) {
        party both[] = {{lw_queue_new(s, 2)}, {lw_queue_new(s, 2)}};
        put_number(s, both[1].q, 41, 0);
        lw_task_group *group = lw_task_group_new(s);
        lw_task *tasks[] = {lw_task_spawn(s, group, produce, &both[0]),
                            lw_task_spawn(s, group, consume, &both[1]),
                            lw_task_spawn(s, group, fail_once_they_block, both)};
        lw_task_group_wait(s, group);
        CHECK_ERROR(s, LW_ERROR_INDEX, "record 7 is bad");
        for (int i = 0; i < COUNT_OF(tasks); i++) {
            CHECK(lw_task_is_done(tasks[i]) && lw_task_wait(s, tasks[i], 0) == LW_FAILED);
            CHECK_ERROR(s, i < 2 ? LW_ERROR_CANCELLED : LW_ERROR_INDEX, i < 2 ? "cancel" : "bad");
        }
        CHECK(both[0].count == 2 && both[1].count == 1 && both[1].sum == 41);
        CHECK(next_is(s, both[0].q, 0) && next_is(s, both[0].q, 1) && !next_is(s, both[0].q, 2));
        CHECK(is_closed(s, both[1].q));
        closed += is_closed(s, both[0].q); /* unless it was still making its third record */
        lw_scope_rewind(s, 0, NULL, 0);
    }
    CHECK(closed > rounds / 2 && live_allocations() == before);
}

static void no_record_is_lost_or_repeated(lw_scope *s) {
    for (int round = 0; round < 100; round++) {
        lw_queue *q = lw_queue_new(s, 1 + round % 3);
        party parties[] = {{q, 1000000}, {q}, {q, 2000000}, {q}, {q, 3000000}, {q}, {q}};
        lw_task_group *group = lw_task_group_new(s);
        lw_task *tasks[6];
        for (int i = 0; i < COUNT_OF(tasks); i++)
            tasks[i] = lw_task_spawn(s, group, i % 2 ? consume : produce, &parties[i]);
        await_count(&parties[0], random_between(0, 10));
        lw_task_cancel(tasks[random_between(0, 5)]);
        usleep((useconds_t)random_between(0, 300));
        lw_task_group_cancel(group);
        lw_task_group_wait(s, group);
        lw_queue_close(q);
        consume(s, &parties[6]);
        int64_t count = 0, sum = 0;
        for (int i = 0; i < COUNT_OF(parties); i++) {
            count += parties[i].first ? parties[i].count : -parties[i].count;
            sum += parties[i].first ? parties[i].sum : -parties[i].sum;
        }
        CHECK(count == 0 && sum == 0);
    }
}

static void closing_and_timeouts_are_not_errors(lw_scope *s) {
    lw_queue *q = lw_queue_new(s, 1);
    lw_array *x = NULL;
    int64_t start = clock_now();
    CHECK(lw_queue_get(s, q, 1, &x, 0.03) == LW_TIMED_OUT && x == poison);
    CHECK(clock_now() - start >= 30 * (int64_t)MILLISECOND);
    CHECK(put_number(s, q, 5, 0) == LW_DONE && put_number(s, q, 6, 0.001) == LW_TIMED_OUT);
    lw_queue_close(q);
    CHECK(is_closed(s, q) && next_is(s, q, 5));
    CHECK(lw_queue_get(s, q, 1, &x, LW_FOREVER) == LW_CLOSED && scope_ok(s));
}

static void many_records_come_at_once_or_not_at_all(lw_scope *s) {
    party producer = {lw_queue_new(s, 2)};
    lw_array *records[7];
    int64_t count = 7;
    put_number(s, producer.q, -1, 0);
    CHECK(lw_queue_get_many(s, producer.q, &count, 1, records, 0.001) == LW_TIMED_OUT && !count);
    lw_task_group *group = lw_task_group_new(s);
    lw_task_spawn(s, group, produce, &producer);
    count = 7;
    CHECK(lw_queue_get_many(s, producer.q, &count, 1, records, LW_FOREVER) == LW_DONE);
    for (int i = 0; i < 7; i++) CHECK(count == 7 && number_in(records[i]) == i - 1);
    await_count(&producer, 8);
    lw_queue_close(producer.q);
    lw_task_group_wait(s, group);
    CHECK(lw_queue_get_many(s, producer.q, &count, 1, records, 0) == LW_DONE);
    CHECK(count == 2 && producer.count == 8 && number_in(records[0]) == 6 && records[6] == poison);
    CHECK(producer.last == LW_CLOSED);
}

/* The room that a reader lends must be gone before a writer can see what the reader has freed. */
static void a_queue_is_within_its_capacity_after_a_large_read(lw_scope *s) {
    enum { WRITERS = 4, WANTED = 8 };
    for (int trial = 0; trial < 200; trial++) {
        size_t mark = lw_scope_mark(s);
        lw_queue *q = lw_queue_new(s, 1);
        party writers[WRITERS] = {{q}, {q}, {q}, {q}};
        lw_task_group *group = lw_task_group_new(s);
        for (int i = 0; i < WRITERS; i++) lw_task_spawn(s, group, produce, &writers[i]);
        lw_array *records[WANTED];
        int64_t count = WANTED;
        CHECK(lw_queue_get_many(s, q, &count, 1, records, LW_FOREVER) == LW_DONE);
        lw_queue_close(q);
        lw_task_group_wait(s, group);
        lw_queue_get_many(s, q, &count, 1, records, 0);
        CHECK(count <= 1);
        lw_scope_rewind(s, mark, NULL, 0);
    }
}

/* Traced functions */

static void has_more(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)s, (void)unused;
    out[0] = in[0];
}

static void write_square(lw_scope *s, lw_array *const *in, lw_array **out, void *q) {
    out[0] = lw_enqueue(s, q, 1, (lw_array *[]){lw_square(s, in[0])});
}

static void write_nothing(lw_scope *s, lw_array *const *in, lw_array **out, void *unused) {
    (void)in, (void)unused;
    out[0] = lw_zeros(s, LW_BOOL, 0, NULL);
}

static void pass_one_on(lw_scope *s, lw_array *const *in, lw_array **out, void *user) {
    (void)in;
    lw_queue **queues = user;
    lw_array *x, *ok = lw_dequeue(s, queues[0], 1, &(lw_spec){LW_INT64}, &x);
    lw_function *branch = lw_cond(s, lw_function_new(s, write_square, 1, 1, queues[1], NULL),
                                  lw_function_new(s, write_nothing, 1, 1, NULL, NULL));
    lw_call(s, branch, 2, (lw_array *[]){ok, x}, 1, out);
}

static void square_all(lw_scope *s, void *queues) {
    lw_function *loop = lw_while_loop(s, lw_function_new(s, has_more, 1, 1, NULL, NULL),
                                      lw_function_new(s, pass_one_on, 1, 1, queues, NULL));
    lw_array *ok = lw_ones(s, LW_BOOL, 0, NULL);
    lw_call(s, lw_jit(s, loop), 1, &ok, 1, &ok);
    lw_queue_close(((lw_queue **)queues)[1]);
}

static void a_compiled_loop_is_a_stage(lw_scope *s) {
    lw_queue *queues[] = {lw_queue_new(s, 1), lw_queue_new(s, 1)};
    party consumer = {queues[1]};
    lw_task_group *group = lw_task_group_new(s);
    lw_task_spawn(s, group, square_all, queues);
    lw_task_spawn(s, group, consume, &consumer);
    for (int i = 1; i <= 100; i++) put_number(s, queues[0], i, LW_FOREVER);
    lw_queue_close(queues[0]);
    lw_task_group_wait(s, group);
    CHECK(consumer.count == 100 && consumer.sum == 100 * 101 * 201 / 6);
}

/* Cancelling */

static void compute_for_ever(lw_scope *s, void *unused) {
    (void)unused;
    lw_sum(s, lw_broadcast_to(s, lw_float(s, 1), 1, (lw_dim[]){INT64_C(1) << 42}), LW_ALL_AXES,
           NULL, false);
}

static void loop_for_ever(lw_scope *s, void *unused) {
    (void)unused;
    lw_function *same = lw_function_new(s, has_more, 1, 1, NULL, NULL);
    lw_array *ok = lw_ones(s, LW_BOOL, 0, NULL);
    lw_call(s, lw_jit(s, lw_while_loop(s, same, same)), 1, &ok, 1, &ok);
}

static void await_task(lw_scope *s, void *task) { lw_task_wait(s, task, LW_FOREVER); }

/* It does not look at its scope until the task below it has ended. */
static void nest(lw_scope *s, void *consumer) {
    lw_task_group *group = lw_task_group_new(s);
    lw_task *below = lw_task_spawn(s, group, consume, consumer);
    while (!lw_task_is_done(below)) usleep(1000);
    lw_task_group_wait(s, group);
}

static void a_cancel_reaches_every_kind_of_work(lw_scope *s) {
    party stranger = {lw_queue_new(s, 1)}, nested = {lw_queue_new(s, 1)};
    lw_task_group *other = lw_task_group_new(s), *group = lw_task_group_new(s);
    lw_task *outside = lw_task_spawn(s, other, consume, &stranger);
    lw_task *tasks[] = {lw_task_spawn(s, group, compute_for_ever, NULL),
                        lw_task_spawn(s, group, loop_for_ever, NULL),
                        lw_task_spawn(s, group, await_task, outside),
                        lw_task_spawn(s, group, nest, &nested)};
    put_number(s, nested.q, 1, 0);
    await_count(&nested, 1);
    CHECK(lw_task_wait(s, tasks[0], 0.02) == LW_TIMED_OUT);
    lw_task_group_cancel(group);
    lw_task_group_wait(s, group);
    CHECK(scope_ok(s) && is_closed(s, nested.q) && !lw_task_is_done(outside));
    for (int i = 0; i < COUNT_OF(tasks); i++) {
        lw_task_wait(s, tasks[i], 0);
        CHECK_ERROR(s, LW_ERROR_CANCELLED, "cancelled");
    }
    lw_task_cancel(outside);
    lw_task_group_wait(s, other);
    CHECK(stranger.last == LW_FAILED && !is_closed(s, stranger.q));
}

static void the_maker_of_a_group_wakes_too(lw_scope *s) {
    party maker = {lw_queue_new(s, 1)};
    lw_task_group *group = lw_task_group_new(s);
    lw_task_spawn(s, group, fail_now, NULL);
    consume(s, &maker);
    CHECK(maker.last == LW_CLOSED && scope_ok(s));
    lw_task_wait(s, lw_task_spawn(s, group, compute_for_ever, NULL), LW_FOREVER);
    CHECK(lw_scope_status(s) == LW_ERROR_CANCELLED);
    lw_task_group_wait(s, group);
    CHECK_ERROR(s, LW_ERROR_INDEX, "record 7 is bad");
}

static _Atomic(lw_scope *) to_cancel;

static void on_signal(int number) {
    (void)number;
    lw_scope_cancel(to_cancel);
}

static void signal_soon(lw_scope *s, void *thread) {
    (void)s;
    usleep(5000);
    pthread_kill(*(pthread_t *)thread, SIGUSR1);
}

static void a_signal_handler_can_cancel(lw_scope *s) {
    party consumer = {lw_queue_new(s, 1)};
    pthread_t self = pthread_self();
    to_cancel = s;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    lw_task_group *group = lw_task_group_new(s);
    lw_task_spawn(s, group, consume, &consumer);
    lw_task_spawn(s, group, signal_soon, &self);
    lw_task_group_wait(s, group);
    CHECK_ERROR(s, LW_ERROR_CANCELLED, "cancelled");
    CHECK(consumer.last == LW_FAILED);
}

static void a_dropped_group_takes_its_tasks_along(lw_scope *s) {
    party consumer = {lw_queue_new(s, 1)};
    size_t mark = lw_scope_mark(s);
    lw_task_spawn(s, lw_task_group_new(s), consume, &consumer);
    lw_scope_rewind(s, mark, NULL, 0);
    CHECK(consumer.last == LW_FAILED);
}

static void a_forked_child_has_the_records_and_no_tasks(lw_scope *s) {
    party producer = {lw_queue_new(s, 1)};
    lw_task_group *group = lw_task_group_new(s);
    lw_task *task = lw_task_spawn(s, group, produce, &producer);
    await_count(&producer, 1);
    usleep(20000); /* a sanitizer's malloc must not be in use during a fork */
    pid_t child = fork();
    if (child == 0) {
        lw_task_group_wait(s, group);
        bool ok = next_is(s, producer.q, 0) && put_number(s, producer.q, 9, 0) == LW_DONE;
        _exit(!(ok && lw_task_wait(s, task, 0) == LW_FAILED && strstr(s->message, "forked")));
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0 && !lw_task_is_done(task));
    lw_queue_close(producer.q);
    lw_task_group_wait(s, group);
}

/* Errors */

static void wait_for_own_group(lw_scope *s, void *group) { lw_task_group_wait(s, group); }

static void mistakes_are_named(lw_scope *s) {
    lw_array *x, *pair[2];
    CHECK(!lw_queue_new(s, 0));
    CHECK_ERROR(s, LW_ERROR_VALUE, "capacity must be at least 1");
    put_number(s, NULL, 1, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "queue is NULL");
    lw_queue *q = lw_queue_new(s, 1);
    put_number(s, q, 1, -1);
    CHECK_ERROR(s, LW_ERROR_VALUE, "timeout");
    lw_queue_put(s, q, 1, NULL, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "has no list");
    lw_queue_get(s, q, -1, pair, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "-1 arrays");
    put_number(s, q, 3, 0);
    lw_queue_get(s, q, 2, pair, 0);
    CHECK_ERROR(s, LW_ERROR_VALUE, "has 1 arrays, but 2");
    lw_dequeue(s, q, 1, &(lw_spec){LW_FLOAT32}, &x);
    CHECK_ERROR(s, LW_ERROR_TYPE, "in the record it is int64");
    CHECK(next_is(s, q, 3));

    lw_task_group *group = lw_task_group_new(s);
    lw_task_spawn(s, group, wait_for_own_group, group);
    lw_task_group_wait(s, group);
    CHECK_ERROR(s, LW_ERROR_VALUE, "its own group");
    CHECK(!lw_task_spawn(s, group, fail_now, NULL));
    CHECK_ERROR(s, LW_ERROR_VALUE, "has ended");
}

/* The stage is given three records, and has room for what it makes of them. */
static bool tour(lw_scope *s) {
    lw_queue *queues[] = {lw_queue_new(s, 3), lw_queue_new(s, 3)};
    for (int i = 1; i <= 3; i++) put_number(s, queues[0], i, 0);
    lw_queue_close(queues[0]);
    lw_task_group *group = lw_task_group_new(s);
    lw_task_spawn(s, group, square_all, queues);
    lw_task_group_wait(s, group);
    return next_is(s, queues[1], 1) && next_is(s, queues[1], 4) && next_is(s, queues[1], 9);
}

static void each_allocation_may_fail(lw_scope *s) {
    CHECK(tour(s));
    block_cache_clear();
    int64_t before = live_allocations(), turn = 0;
    for (bool refused = true; refused; turn++) {
        refuse_allocation(turn);
        lw_scope *own = lw_scope_new();
        bool is_right = tour(own);
        refused = allocation_was_refused();
        refuse_allocation(-1);
        CHECK(is_right || (refused && lw_scope_status(own) == LW_ERROR_MEMORY));
        lw_scope_free(own);
        block_cache_clear();
        CHECK(live_allocations() == before);
    }
    CHECK(turn > 100);
}

/* More than a scope holds without allocating. */
static void a_reader_out_of_memory_gives_the_records_back(lw_scope *s) {
    lw_array *records[40];
    lw_queue *q = lw_queue_new(s, COUNT_OF(records));
    for (int i = 0; i < COUNT_OF(records); i++) put_number(s, q, i, 0);
    refuse_allocation(0);
    lw_queue_get_many(s, q, &(int64_t){COUNT_OF(records)}, 1, records, 0);
    refuse_allocation(-1);
    CHECK_ERROR(s, LW_ERROR_MEMORY, "out of memory");
    for (int i = 0; i < COUNT_OF(records); i++) CHECK(next_is(s, q, i));
}

const test tests[] = {TEST(an_error_ends_a_blocked_producer_and_consumer),
                      TEST(no_record_is_lost_or_repeated),
                      TEST(closing_and_timeouts_are_not_errors),
                      TEST(many_records_come_at_once_or_not_at_all),
                      TEST(a_queue_is_within_its_capacity_after_a_large_read),
                      TEST(a_compiled_loop_is_a_stage),
                      TEST(a_cancel_reaches_every_kind_of_work),
                      TEST(the_maker_of_a_group_wakes_too),
                      TEST(a_signal_handler_can_cancel),
                      TEST(a_dropped_group_takes_its_tasks_along),
                      TEST(a_forked_child_has_the_records_and_no_tasks),
                      TEST(mistakes_are_named),
                      TEST(each_allocation_may_fail),
                      TEST(a_reader_out_of_memory_gives_the_records_back),
                      {0}};
