"""Queues on one thread, and their effects under each transform."""

import dataclasses
import gc
import time
import weakref

import numpy as np
import pytest

import lanewise as lw

SCALAR = lw.Spec((), lw.float64)


def finished(*records):
    q = lw.Queue(max(len(records), 1))
    for record in records:
        q.put(record)
    q.close()
    return q


def contents(q):
    q.close()
    return [lw.tree.map(lambda x: x.tolist(), record) for record in q]


def test_a_closed_queue_drains_and_then_raises():
    q = finished(*range(5))
    with pytest.raises(lw.QueueClosed):
        q.put(5)
    assert (q.get(), q.get_many(3), q.get_many(3)) == (0, [1, 2, 3], [4])
    for take in (q.get, lambda: q.get_many(2), lambda: q.get(timeout=0)):
        with pytest.raises(lw.QueueClosed):
            take()
    assert list(q) == []


def test_a_timeout_changes_nothing():
    q, start = lw.Queue(1), time.monotonic()
    with pytest.raises(TimeoutError, match="get: timed out"):
        q.get(timeout=0.03)
    assert time.monotonic() - start >= 0.03
    q.put("kept", timeout=0)
    with pytest.raises(TimeoutError, match="waiting for room"):
        q.put("refused", timeout=0.001)
    with pytest.raises(TimeoutError):
        q.get_many(2, timeout=0.001)
    with pytest.raises(TimeoutError):
        q.put("refused", timeout=0)
    assert q.get(timeout=float("inf")) == "kept"


def test_any_object_is_a_record():
    endless = []
    endless.append(endless)
    records = [None, (), "text", 10**400, object(), {1: 2, "a": 3}, [1.5, b"x"], endless]
    records += [np.longdouble(1), np.str_("a"), np.datetime64(0, "s")]
    assert all(a is b for a, b in zip(finished(*records), records, strict=True))


def test_later_changes_to_arrays_do_not_show():
    buffer, ours, q = np.zeros(3), lw.zeros(3), lw.Queue(2)
    q.put({"numpy": buffer, "borrowed": lw.asarray(buffer), "ours": ours, "name": "first"})
    lw.enqueue(q, buffer)
    buffer += 1
    ours += 1
    record = q.get()
    assert record.pop("name") == "first" and type(record["numpy"]) is np.ndarray
    assert [x.tolist() for x in [*record.values(), q.get()]] == [[0, 0, 0]] * 4


def test_a_record_with_arrays_keeps_all_else():
    @dataclasses.dataclass
    class Batch:
        columns: dict

    buffer = np.zeros(2)
    batch = Batch({"x": buffer, "label": 7, "mixed": {1: buffer, "a": buffer}})
    batch.source = "not a field"
    q = finished(batch)
    buffer += 1
    found = q.get()
    assert (list(found.columns), found.source) == (["x", "label", "mixed"], "not a field")
    assert not found.columns["x"].any() and not found.columns["mixed"][1].any()


def test_a_mapped_file_is_copied_like_any_numpy_array(tmp_path):
    mapped = np.memmap(tmp_path / "rows", np.float64, "w+", shape=2)
    q = finished(mapped, mapped)
    mapped += 1
    assert q.get().tolist() == lw.dequeue(q, lw.zeros(2))[0].tolist() == [0, 0]


def test_a_masked_array_keeps_its_mask():
    q = finished(np.ma.masked_equal([1.0, 2.0], 2))
    with pytest.raises(TypeError, match="use get"):
        lw.dequeue(q, lw.zeros(2))
    assert q.get().tolist() == [1, None]


def test_records_are_freed():
    class Payload:
        pass

    q = lw.Queue(3)
    payloads = [Payload() for _ in range(3)]
    alive = [weakref.ref(payload) for payload in payloads]
    payloads[2].reply_to = q
    while payloads:
        q.put(payloads.pop(0))
    q.get()
    gc.collect()
    assert [ref() is None for ref in alive] == [True, False, False]
    del q
    gc.collect()
    assert not any(ref() for ref in alive)


@pytest.mark.parametrize(
    ("mistake", "error", "text"),
    [
        (lambda: lw.Queue(0), ValueError, "capacity must be at least 1"),
        (lambda: lw.Queue(1.5), TypeError, "integer"),
        (lambda: lw.Queue(1).get(timeout=-1), ValueError, "at least 0 seconds"),
        (lambda: lw.Queue(1).put(1, timeout=np.nan), ValueError, "at least 0 seconds"),
        (lambda: lw.Queue(1).get_many(0), ValueError, "at least 1"),
        (lambda: lw.enqueue([], 1.0), TypeError, "needs a lanewise.Queue"),
        (lambda: lw.jit(lw.Queue(1).put)(lw.ones(2)), TypeError, "use enqueue"),
    ],
)
def test_mistakes_are_named(mistake, error, text):
    with pytest.raises(error, match=text):
        mistake()


@pytest.mark.parametrize("transform", [lambda f: f, lw.jit], ids=["eager", "jit"])
class TestEffects:
    def test_trees_pass_both_ways(self, transform):
        specs = {"x": lw.Spec((2,), lw.float32), "n": lw.Spec((), lw.int8), "rate": np.float32(0)}
        source = finished({"x": np.float32([1, 2]), "n": 3, "rate": 0.5})
        sink = lw.Queue(3)

        @transform
        def step():
            record, ok = lw.dequeue(source, specs)
            return ok, lw.enqueue(sink, (record["x"] * record["rate"], [record["n"]]))

        assert [[bool(flag) for flag in step()] for _ in range(2)] == [[True, True], [False, True]]
        assert contents(sink) == [([0.5, 1], [3]), ([0, 0], [0])]
        assert not step()[1]

    def test_none_is_dropped_merged_or_moved(self, transform):
        q, log = finished(1.0, 2.0, 3.0), lw.Queue(9)

        @transform
        def f(x):
            lw.enqueue(log, lw.exp(x) * 0)
            lw.enqueue(log, 7)
            lw.enqueue(log, 7)
            _, a, b = (lw.dequeue(q, SCALAR)[0] for _ in range(3))
            lw.enqueue(log, b - a)
            lw.check(x > 0, "it must be positive")
            lw.enqueue(log, x)

        f(lw.asarray(5.0))
        with pytest.raises(ValueError, match="positive"):
            f(lw.asarray(-5.0))
        assert contents(log) == [0, 7, 7, 1, 5, 0, 7, 7, 0]

    def test_loops_and_branches(self, transform):
        source, sink = finished(*map(float, range(6))), lw.Queue(20)

        def body(state):
            x, ok = lw.dequeue(source, SCALAR)
            repeat = lambda: lw.fori_loop(0, 2, lambda i, _: lw.enqueue(sink, x + i / 2), ok)  # noqa: E731
            lw.cond(x % 2 == 1, repeat, lambda: ok)
            return ok, state[1] + x

        total = transform(lambda: lw.while_loop(lambda state: state[0], body, (True, 0.0))[1])()
        assert float(total) == 15 and contents(sink) == [1, 1.5, 3, 3.5, 5, 5.5]

    def test_a_record_is_not_overwritten_by_later_work(self, transform):
        q = lw.Queue(4)

        def step(_, x):
            x = x + 1
            lw.enqueue(q, x)
            return x * 2

        transform(lambda x: lw.fori_loop(0, 3, step, x))(lw.zeros(5000))
        assert [set(record) for record in contents(q)] == [{1}, {3}, {7}]

    @pytest.mark.parametrize(
        ("record", "error", "text"),
        [
            ((1.0, 2.0), ValueError, "1 specs, but the record has 2"),
            (np.ones(2), ValueError, r"float64 of shape \(2,\)"),
            (np.float32(1), TypeError, "in the record it is float32"),
            ("text", TypeError, "not an array"),
        ],
    )
    def test_a_record_that_does_not_match_stays(self, transform, record, error, text):
        q = finished(record, "next")
        with pytest.raises(error, match=text):
            transform(lambda: lw.dequeue(q, SCALAR))()
        assert np.array_equal(q.get(), record) and q.get() == "next"

    def test_under_grad_each_happens_once(self, transform):
        source, log = finished(3.0, 4.0), lw.Queue(9)

        def step(_, y):
            lw.enqueue(log, y)
            return y * y

        def loss(w):
            y = w * lw.dequeue(source, SCALAR)[0]
            lw.enqueue(log, -y)
            return lw.fori_loop(0, 2, step, y)

        assert float(transform(lw.grad(loss))(2.0)) == 4 * 6**3 * 3
        assert contents(log) == [-6, 6, 36] and list(source) == [4.0]

    def test_grad_inside_a_loop(self, transform):
        batches = finished(1.0, 2.0, 3.0)
        gradient = lw.grad(lambda w: (w - lw.dequeue(batches, SCALAR)[0]) ** 2)
        train = transform(lambda w: lw.fori_loop(0, 3, lambda _, w: w - gradient(w) / 4, w))
        assert float(train(0.0)) == 2.125

    @pytest.mark.parametrize(
        "around",
        [
            lambda f: lambda w: lw.fori_loop(0, 2, lambda _, w: f(w), w),
            lambda f: lambda w: lw.scan(lambda w, _: (lw.checkpoint(f)(w), None), w, length=2)[0],
            lambda f: lambda w: lw.cond(lw.jit(lambda w: w > 0)(w), lw.checkpoint(f), lw.sin, w),
            lambda f: lambda w: lw.while_loop(lambda w: w < 10, f, w),
        ],
        ids=["scan", "nested", "cond", "while_loop"],
    )
    def test_a_derivative_never_reads_twice(self, transform, around):
        q = finished(*[2.0] * 20)
        with pytest.raises(TypeError, match="would use a queue twice"):
            transform(lw.grad(around(lambda w: w * lw.dequeue(q, SCALAR)[0])))(1.0)

    def test_vmap_is_refused(self, transform):
        q = lw.Queue(9)
        q.put(1.0)
        cached = lw.jit(lambda x: lw.cond(x > 0, lambda: lw.enqueue(q, 2.0), lambda: x > 0))
        cached(lw.asarray(-1.0))
        for f in (lambda x: lw.enqueue(q, x), lambda x: lw.dequeue(q, SCALAR), cached):
            with pytest.raises(TypeError, match="under vmap"):
                transform(lw.vmap(f))(lw.ones(3))
        q.close()
        assert list(q) == [1.0]


def test_symbolic_sizes():
    spec, source, sink = lw.Spec((lw.Dim("n"),), lw.float64), finished(np.ones(3)), lw.Queue(2)
    f = lw.jit(lambda x: lw.enqueue(sink, x + lw.dequeue(source, spec)[0]), specs=[spec])
    f(np.arange(3.0))
    f(np.arange(2.0))
    assert contents(sink) == [[1, 2, 3], [0, 1]]


def test_records_stay_on_their_device_but_dequeue_gives_the_host(gpu):
    x, q = lw.asarray(np.arange(3.0), device=gpu), lw.Queue(2)
    assert lw.jit(lambda x: lw.enqueue(q, x) & lw.enqueue(q, x))(x)
    assert q.get().device == x.device
    y = lw.dequeue(q, x)[0]
    assert y.device == lw.ones(1).device and y.tolist() == [0, 1, 2]


def test_under_autocast_a_record_keeps_the_dtype_that_it_was_traced_with():
    a, q = lw.ones((2, 2), dtype=lw.float32), lw.Queue(2)
    f = lw.amp.autocast(lambda a: (lw.enqueue(q, a @ a), lw.dequeue(q, a)[0] @ a)[1], lw.float16)
    assert f(a).tolist() == lw.jit(f)(a).tolist() == [[4, 4], [4, 4]] and contents(q) == []


def test_a_scatter_in_place_leaves_a_record_alone():
    q, table = lw.Queue(2), lw.zeros((5000, 4))
    update = lw.jit(lambda table: table.at[lw.asarray([7])].add(1))
    newer = update(table)
    q.put(table)
    q.put(newer)
    update(newer)
    assert [float(lw.sum(q.get())) for _ in range(2)] == [0, 4]


def test_a_function_that_uses_a_queue_cannot_be_exported():
    with pytest.raises((TypeError, ValueError), match="enqueue cannot be saved"):
        lw.export(lambda x: lw.enqueue(lw.Queue(1), x), [SCALAR])
