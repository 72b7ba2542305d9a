"""Task groups: errors, cancelling, nesting, Ctrl-C, fork and exit."""

import contextvars
import signal
import threading
import time

import numpy as np
import pytest

import lanewise as lw
from test_runtime import run_python


class Fault(Exception):
    pass


def fail(error, after=0.0):
    time.sleep(after)
    raise error


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.0001)


def is_closed(q):
    try:
        q.put(None, timeout=0)
    except (TimeoutError, lw.QueueClosed) as error:
        return isinstance(error, lw.QueueClosed)
    return False


def produce(q, sent, first=0):
    while True:
        q.put(first + len(sent))
        sent.append(first + len(sent))


def consume(q, received):
    for record in q:
        received.append(record)


@pytest.mark.parametrize("rounds", [100, pytest.param(1000, marks=pytest.mark.thorough)])
def test_an_error_ends_a_blocked_producer_and_consumer(rounds):
    def fail_once_they_block(sent, received, error):
        wait_until(lambda: len(sent) == 2 and received)
        raise error

    threads = threading.active_count()
    for _ in range(rounds):
        full, empty, sent, received, error = lw.Queue(2), lw.Queue(2), [], [], Fault("record 7")
        empty.put(41)
        with pytest.raises(Fault) as caught, lw.TaskGroup() as group:
            blocked = [group.spawn(produce, full, sent), group.spawn(consume, empty, received)]
            third = group.spawn(fail_once_they_block, sent, received, error)
        assert caught.value is error and all(task.done() for task in [*blocked, third])
        for task in blocked:
            with pytest.raises(lw.Cancelled):
                task.result()
        with pytest.raises(Fault):
            third.result()
        assert is_closed(full) and is_closed(empty)
        assert list(full) == sent == [0, 1] and received == [41]
    assert threading.active_count() <= threads


def test_no_record_is_lost_or_repeated(rng):
    def consume_in_threes(q, received):
        while True:
            received += q.get_many(3)

    for _ in range(30):
        q, sent, received = lw.Queue(2), [[], [], []], []
        with lw.TaskGroup() as group:
            tasks = [group.spawn(produce, q, sent[i], i * 10**6) for i in range(3)]
            tasks += [group.spawn(f, q, received) for f in (consume, consume_in_threes)]
            tasks[rng.integers(5)].cancel()
            time.sleep(rng.uniform(0, 0.003))
            group.cancel()
        assert sorted(received + list(q)) == [*sent[0], *sent[1], *sent[2]]


def test_a_pipeline_with_a_compiled_stage(rng):
    batches, spec = rng.standard_normal((20, 50, 3, 3)), lw.Spec((50, 3, 3), lw.float64)
    raw, results = lw.Queue(2), lw.Queue(2)

    def step(_):
        a, ok = lw.dequeue(raw, spec)
        return lw.cond(ok, lambda: lw.enqueue(results, lw.linalg.det(a)), lambda: ok)

    def read():
        for batch in batches:
            raw.put(batch)
        raw.close()

    def compute():
        lw.jit(lambda: lw.while_loop(lambda ok: ok, step, True))()
        results.close()

    with lw.TaskGroup() as group:
        group.spawn(read)
        group.spawn(compute)
        found = list(results)
    np.testing.assert_allclose(found, np.linalg.det(batches), atol=1e-12)


def short_calls():
    while True:
        lw.ones(3) + 1


def nested_group():
    with lw.TaskGroup() as inner:
        inner.spawn(lw.Queue(1).get)


ENDLESS = {
    "get": lambda: lw.Queue(1).get(),
    "get_many": lambda: lw.Queue(1).get_many(5, timeout=1000),
    "put": lambda: produce(lw.Queue(1), []),
    "dequeue": lw.jit(lambda: lw.dequeue(lw.Queue(1), lw.Spec((), lw.int8))),
    "sum": lambda: lw.sum(lw.broadcast_to(1.0, (10**13,))),
    "eigvals": lambda: lw.linalg.eigvals(
        lw.broadcast_to(np.vander(np.arange(16.0)), (10**6, 16, 16))
    ),
    "loop": lw.jit(lambda: lw.while_loop(lambda x: x >= 0, lambda x: x + 1, 0)),
    "short calls": short_calls,
    "nested group": nested_group,
}


@pytest.mark.parametrize("work", ENDLESS)
def test_a_cancel_takes_effect_within_100_ms(work, threads):
    """The machine may be busy. So it is the best of a few tries, and kernels count CPU time."""
    threads(1)
    clock = time.process_time if work in ("sum", "eigvals") else time.monotonic

    def delay():
        with lw.TaskGroup() as group:
            task = group.spawn(ENDLESS[work])
            with pytest.raises(TimeoutError):
                task.result(timeout=0.03)
            start = clock()
            task.cancel()
            with pytest.raises(lw.Cancelled):
                task.result()
            return clock() - start

    assert any(delay() < 0.1 for _ in range(5))


def test_cancelling_one_task_leaves_the_others_and_the_queue():
    q = lw.Queue(1)
    with lw.TaskGroup() as group:
        reader, other = group.spawn(q.get), group.spawn(q.get)
        waiter = group.spawn(other.result)
        for task in (reader, waiter):
            task.cancel()
            wait_until(task.done)
        q.put("record")
    assert other.result() == "record"
    with pytest.raises(lw.Cancelled):
        waiter.result()


def test_a_cancelled_stage_loses_only_the_record_that_it_holds():
    source, sink = lw.Queue(5), lw.Queue(1)
    for number in range(5):
        source.put(number)

    def relay(_):
        return lw.enqueue(sink, lw.dequeue(source, lw.Spec((), lw.int64))[0])

    with lw.TaskGroup() as group:
        task = group.spawn(lw.jit(lambda: lw.while_loop(lambda ok: ok, relay, True)))
        source.put(5)
        source.put(6)  # there is room once the stage holds record 1, which the sink has none for
        task.cancel()
    source.close()
    sink.close()
    assert [int(x) for x in sink] == [0] and list(source) == [2, 3, 4, 5, 6]


def test_cancelling_a_group_raises_nothing():
    def partial_result(q):
        try:
            q.get()
        except lw.Cancelled:
            return "so far"

    with lw.TaskGroup() as group:
        task = group.spawn(partial_result, lw.Queue(1))
        group.spawn(lambda: (time.sleep(0.01), group.cancel()))
        lw.Queue(1).get()
    assert task.result() == "so far"
    with lw.TaskGroup() as group:
        group.cancel()
        late = group.spawn(lw.ones, 3)
        total = lw.sum(lw.ones(3))
    assert float(total) == 3
    with pytest.raises(lw.Cancelled):
        late.result()


def test_an_error_wakes_the_block_and_keeps_its_own_context():
    def fail_with_a_context():
        try:
            time.sleep(0.01)
            {}["key"]
        except KeyError:
            lw.ones(2) + lw.ones(3)

    with pytest.raises(ValueError, match="do not broadcast") as caught, lw.TaskGroup() as group:
        group.spawn(fail_with_a_context)
        lw.Queue(1).get()
    assert isinstance(caught.value.__context__, KeyError)
    assert "fail_with_a_context" in [entry.name for entry in caught.traceback]


def test_the_first_real_error_wins():
    def fail_while_stopping():
        try:
            lw.Queue(1).get()
        finally:
            raise KeyError

    def close_and_fail(q):
        q.close()
        wait_until(overtaker.done)
        raise Fault

    with pytest.raises(Fault), lw.TaskGroup() as group:
        group.spawn(fail_while_stopping)
        raise Fault
    with pytest.raises(KeyError), lw.TaskGroup() as group:
        group.spawn(fail_while_stopping)
        group.cancel()
    q = lw.Queue(1)
    with pytest.raises(Fault), lw.TaskGroup() as group:
        overtaker = group.spawn(q.get)
        group.spawn(close_and_fail, q)
    with pytest.raises(lw.QueueClosed), lw.TaskGroup() as group:
        group.spawn(q.get)
    with pytest.raises(SystemExit), lw.TaskGroup() as group:
        group.spawn(fail, SystemExit())


def test_errors_go_up_and_cancels_go_down():
    leaves = []

    def branch(depth, error):
        with lw.TaskGroup() as group:
            leaves.append(group.spawn(lw.Queue(1).get))
            if depth:
                group.spawn(branch, depth - 1, error)
            elif error:
                wait_until(lambda: len(leaves) == 6)
                group.spawn(fail, error)
            wait_until(lambda: len(leaves) == 6 and any(task.done() for task in leaves))

    with pytest.raises(Fault), lw.TaskGroup() as top:
        innocent = top.spawn(branch, 2, None)
        top.spawn(branch, 2, Fault())
    for task in [innocent, *leaves]:
        with pytest.raises(lw.Cancelled):
            task.result(timeout=0)


def test_a_generator_may_hold_a_group():
    def records():
        with lw.TaskGroup() as group:
            tasks.append(group.spawn(produce, q, []))
            yield from q

    q, tasks = lw.Queue(1), []
    loader = records()
    assert [next(loader), next(loader)] == [0, 1]
    loader.close()
    assert tasks[0].done()


def test_tasks_spawn_tasks_in_the_callers_context():
    name = contextvars.ContextVar("name")
    name.set("outer")
    with lw.TaskGroup() as group:
        task = group.spawn(group.spawn, lambda *, end: name.get() + end, end="!")
    assert task.result().result(timeout=0) == "outer!"


def test_mistakes_are_named(monkeypatch):
    group, handles = lw.TaskGroup(), lw.Queue(1)
    with pytest.raises(ValueError, match="not open"):
        group.spawn(print)
    with pytest.raises(ValueError, match="wait for itself"), group:
        with pytest.raises(TypeError, match="needs a function"):
            group.spawn(3)
        handles.put(group.spawn(lambda: handles.get().result()))
    with pytest.raises(ValueError, match="has ended"):
        group.spawn(print)
    with pytest.raises(ValueError, match="only once"), group:
        pass
    monkeypatch.setattr(threading.Thread, "start", lambda _: fail(RuntimeError("no threads")))
    with pytest.raises(RuntimeError, match="no threads"), lw.TaskGroup() as group:
        group.spawn(print)


@pytest.mark.parametrize("wait", ["get", "put", "dequeue", "loop", "result", "exit"])
def test_ctrl_c_wakes_the_main_thread(wait):
    def interrupt():
        time.sleep(0.02)
        signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), lw.TaskGroup() as group:
            task = group.spawn(lw.Queue(1).get)
            group.spawn(interrupt)
            (ENDLESS | {"result": task.result, "exit": lambda: None})[wait]()
    finally:
        signal.signal(signal.SIGINT, before)
    assert task.done()


def test_fork_and_exit_among_tasks():
    program = """
import signal, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)
spin = lw.jit(lambda: lw.while_loop(lambda x: x >= 0, lambda x: x + 1, 0))
def pass_on(q):
    while True:
        q.put(q.get() + 1)

q = lw.Queue(1)
with lw.TaskGroup() as group:
    tasks = [group.spawn(pass_on, q), group.spawn(pass_on, q)]
    q.put(lw.zeros(3))
    for _ in range(5):
        if (child := os.fork()) == 0:
            break
        print(os.waitpid(child, 0)[1], end=" ", flush=True)
    else:
        group.cancel()
if child == 0:
    try:
        tasks[0].result()
    except lw.Cancelled as error:
        with lw.TaskGroup() as group:
            task = group.spawn(lambda: q.close() or "forked" in str(error))
        os._exit(not task.result())

def abandoned():
    with lw.TaskGroup() as group:
        group.spawn(lw.Queue(1).get)
        group.spawn(lambda: [lw.sum(lw.ones(10**6)) for _ in iter(int, 1)])
        group.spawn(spin)
threading.Thread(target=abandoned, daemon=True).start()
forgotten = lw.TaskGroup().__enter__()
forgotten.spawn(lw.Queue(1).get)

signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    with lw.TaskGroup() as group:
        group.spawn(time.sleep, 1000)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.2)
except KeyboardInterrupt:
    signal.setitimer(signal.ITIMER_REAL, 0)
    print("left")
"""
    assert run_python(program) == "0 0 0 0 0 left"
