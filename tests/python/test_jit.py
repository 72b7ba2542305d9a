"""jit as users see it: tracing, the cache, static arguments, and how it meets other transforms."""

import gc
import json
import threading
import weakref

import numpy as np
import pytest

import lanewise as lw


class Counted:
    """A function that counts how often it is traced."""

    def __init__(self, f):
        self.f, self.traces = f, 0

    def __call__(self, *args, **kwargs):
        self.traces += 1
        return self.f(*args, **kwargs)


def test_it_traces_once_for_each_set_of_dtypes_and_shapes():
    counted = Counted(lambda x: x * 2 + 1)
    f = lw.jit(counted)
    for _ in range(2):
        for x in [np.arange(3.0), np.arange(4.0), np.arange(3), np.arange(6.0)[::2]]:
            np.testing.assert_array_equal(f(x), x * 2 + 1, strict=True)
    assert counted.traces == 3


def test_the_cache_keeps_the_programs_that_were_last_used():
    counted = Counted(lw.sum)
    f = lw.jit(counted)
    for n in range(1, 200):
        assert (f(np.ones(n + 1)), f(np.ones(1))) == (n + 1, 1)
    assert counted.traces == 200
    f(np.ones(200))
    assert counted.traces == 200
    f(np.ones(2))
    assert counted.traces == 201


def test_trees_and_keywords():
    f = lw.jit(lambda pair, *, scale: {"sum": (pair[0] + pair[1]) * scale["by"], "none": None})
    result = f([np.ones(2), np.arange(2.0)], scale={"by": np.float64(3)})
    assert result["sum"].tolist() == [3, 6]
    assert result["none"] is None


def test_the_structure_of_the_result_may_depend_on_the_shapes():
    f = lw.jit(lambda x: list(x) if x.shape[0] < 3 else {"all": x})
    for _ in range(2):
        assert [x.item() for x in f(np.arange(2))] == [0, 1]
        assert f(np.arange(3))["all"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "choice", [{"static_argnums": 1}, {"static_argnums": [-1]}, {"static_argnames": "power"}]
)
def test_a_static_argument_is_the_same_by_position_and_by_name(choice):
    seen = []

    def raised(x, power):
        seen.append(power)
        return x**power if power > 1 else -x

    f, x = lw.jit(raised, **choice), np.arange(3)
    for _ in range(2):
        assert f(x, 2).tolist() == f(x, power=2).tolist() == [0, 1, 4]
        assert f(x, 1).tolist() == [0, -1, -2]
        assert f(x, 2.0).dtype == lw.float64
    assert [repr(power) for power in seen] == ["2", "2", "1", "2.0"]


def test_a_python_number_is_traced_and_does_not_widen():
    counted = Counted(lambda x, rate, count: (x * (1 - rate / count), count * np.int8([1, 2])))
    f, x = lw.jit(counted), np.float32([1, 2])
    for rate, count in [(0.1, 2), (0.3, 5)]:
        for got, wanted in zip(f(x, rate, count), counted.f(x, rate, count), strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)
    assert counted.traces == 1
    assert f(x, np.float64(0.1), 2)[0].dtype == lw.float64


@pytest.mark.parametrize(
    "f",
    [
        lambda x, t: x * lw.exp(t),
        lambda x, t: x * lw.asarray(t),
        lambda x, t: x * -(abs(t) ** 2),
        lambda x, t: x * (t * 1j),
        lambda x, t: lw.where(x > t, t, x),
        lambda x, t: lw.vmap(lambda y, u: y * u, (0, None))(x, t),
        lambda x, t: lw.jit(lambda y, u: y * u)(x, t),
        lambda x, t: x.at[0].set(t),
        lambda x, t: x * ((t > 1) + (t > 0)) * -(t > 0),
        lambda x, t: lw.where((t > 1) & (t > 2), x, -x),
    ],
)
def test_a_python_number_gives_the_dtype_that_it_does_without_jit(f):
    x = lw.asarray([1, 2], dtype=lw.float32)
    np.testing.assert_array_equal(lw.jit(f)(x, 1.5), f(x, 1.5), strict=True)


def test_a_traced_integer_that_does_not_fit_is_an_error_but_compares_exactly():
    small = np.int8([1, 100])
    assert lw.jit(lambda n: n > small)(300).tolist() == [True, True]
    assert lw.jit(lambda n: n + small)(27).tolist() == [28, 127]
    with pytest.raises(ValueError, match="does not fit in int8"):
        lw.jit(lambda n: n + small)(300)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda n: 10**-n, "negative power"),
        (lambda n: 7 // (n - 300), "divided by zero"),
        (lambda n: lw.asarray(n, dtype=lw.int8), "does not fit in int8"),
        (lambda n: lw.fori_loop(0, 3, lambda i, total: total + 2**-i, 0.0), "negative power"),
    ],
)
def test_traced_integers_raise_where_they_cannot_follow_python(f, message):
    with pytest.raises(ValueError, match=message):
        lw.jit(f)(300)


def test_static_values_that_are_equal_but_differ_are_kept_apart():
    f = lw.jit(
        lambda x, factors: lw.copysign(x, factors[0]).astype(type(factors[0])), static_argnums=1
    )
    results = [f(np.ones(1), factors) for factors in [(0,), (0.0,), (-0.0,)]]
    assert [repr(x.item()) for x in results] == ["1", "1.0", "-1.0"]


def test_explain_takes_specs_numbers_and_static_arguments_together():
    f = lw.jit(lambda power, x, scale: x**power * scale, static_argnums=0)
    assert f.explain(3, lw.Spec(5, lw.float32), 2.0).peak_bytes == 5 * 4


def address(x):
    return np.asarray(x).ctypes.data


def test_a_donated_argument_holds_the_result_and_cannot_be_used_again():
    step = lw.jit(lambda state, g: {"w": state["w"] - 0.5 * g * state["w"]}, donate_argnums=0)
    old = {"w": lw.ones(1000)}
    where, gradient = address(old["w"]), lw.ones(1000)
    new = step(old, gradient)
    assert (address(new["w"]), new["w"][-1], gradient[-1]) == (where, 0.5, 1)
    for use in [np.asarray, lw.sum, lw.Array.tolist, lambda w: step({"w": w}, gradient)]:
        with pytest.raises(ValueError, match="donated"):
            use(old["w"])
    assert repr(old["w"]) == "Array(donated, shape=(1000,), dtype=float64)"


@pytest.mark.parametrize("share", [np.asarray, lambda x: x[:], lambda x: x[::2], np.from_dlpack])
def test_memory_that_something_else_sees_is_not_donated(share):
    x = lw.ones(1000)
    other = share(x)
    assert lw.jit(lambda x: x + 1, donate_argnums=0)(x)[0] == 2
    assert x[0] == other[0] == 1


def test_borrowed_memory_and_an_argument_passed_twice_are_not_donated():
    f, theirs, ours = lw.jit(lambda x, y: (x + 1) * y, donate_argnums=0), np.ones(999), lw.ones(999)
    assert f(theirs, ours)[0] == f(lw.asarray(theirs), ours)[0] == f(ours, ours)[0] == 2
    assert theirs[0] == ours[0] == 1


def test_what_it_closes_over_is_read_when_it_is_traced():
    small, large, ours = np.ones(3), np.ones(100_000), lw.ones(3)
    f = lw.jit(lambda x: x + lw.sum(small * x) + lw.sum(large * x) + lw.sum(ours * x))
    assert f(np.float64(1)) == 100_007
    small[:], large[:], ours[:] = 0, 0, 0
    assert f(np.float64(1)) == 100_007


def test_writing_to_a_result_changes_no_later_one():
    f, x = lw.jit(lambda x: (x, lw.arange(3.0))), lw.zeros(3)
    for result in f(x):
        result += 1
    assert [result.tolist() for result in f(x)] == [[0, 0, 0], [0, 1, 2]]


def test_it_does_not_change_its_arguments():
    def increment(x):
        x += 1
        return x

    x = lw.zeros(2)
    assert lw.jit(increment)(x).tolist() == [1, 1]
    assert x.tolist() == [0, 0]


def test_within_other_transforms_it_is_still_traced_once():
    counted = Counted(lambda x: lw.sum(lw.sin(x) ** 2))
    f, x = lw.jit(counted), np.linspace(0, 1, 6).reshape(2, 3)
    np.testing.assert_allclose(lw.vmap(lw.grad(f))(x), np.sin(2 * x))
    np.testing.assert_allclose(lw.jit(lw.hessian(f))(x[0]), np.diag(2 * np.cos(2 * x[0])))
    np.testing.assert_allclose(f(x[1]), np.sum(np.sin(x[1]) ** 2))
    assert counted.traces == 1


def test_a_function_that_closes_over_a_traced_array_is_not_kept():
    box = {}
    f = lw.jit(lambda x: x * box["factor"])

    def outer(factor):
        box["factor"] = factor
        return f(np.float64(3))

    assert lw.grad(outer)(2.0) == 3
    assert lw.vmap(outer)(np.arange(2.0)).tolist() == [0, 3]
    assert outer(5.0) == 15


def test_a_kept_program_raises_nothing_in_a_branch_that_is_not_taken():
    table = lw.arange(3)
    pick = lw.jit(lambda i: table[i])
    with pytest.raises(IndexError, match="7"):
        pick(np.int64(7))
    guarded = lw.vmap(lambda i: lw.cond(i < 3, pick, lambda i: -i, i))
    for f in [guarded, lw.jit(guarded)]:
        assert f(np.array([2, 7])).tolist() == [2, -7]


def test_each_run_gives_its_own_warning():
    f = lw.jit(lambda a: lw.linalg.eigvalsh(a) + 1)
    f(np.ones((3, 2, 2)))
    for _ in range(2):
        with pytest.warns(lw.LinAlgWarning, match="1 of 3 matrices.*index 2"):
            f(np.ones((3, 2, 2)) * [[[1]], [[1]], [[np.nan]]])


def test_loops_and_branches_run_without_python():
    step = Counted(lambda n: lw.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1))

    def collatz(n):
        return lw.while_loop(lambda s: s[0] > 1, lambda s: (step(s[0]), s[1] + 1), (n, 0))[1]

    one, many = lw.jit(collatz), lw.jit(lw.vmap(collatz))
    assert one(np.int64(27)) == 111
    assert many(np.array([1, 6, 27])).tolist() == [0, 8, 111]
    traces = step.traces
    assert one(np.int64(97)) == 118
    assert many(np.array([7, 9, 97])).tolist() == [16, 19, 118]
    assert step.traces == traces


def test_a_callback_runs_at_each_call_and_never_while_compiling():
    calls = []

    def double(x):
        calls.append(x)
        return 2 * x

    f = lw.jit(lambda x: x + lw.pure_callback(double, lw.Spec((), lw.float64), lw.ones(())))
    f.explain(1.0)
    assert not calls
    assert (f(1.0), f(2.0), len(calls)) == (3, 4, 2)


def test_an_error_while_tracing_leaves_nothing_in_the_cache():
    answers = iter([ZeroDivisionError(), 2])

    def flaky(x):
        if isinstance(answer := next(answers), Exception):
            raise answer
        return x * answer

    f = lw.jit(flaky)
    with pytest.raises(ZeroDivisionError):
        f(np.ones(1))
    assert f(np.ones(1)).tolist() == [2]


def test_many_threads_share_one_function():
    f = lw.jit(lambda a: lw.sum(lw.linalg.eigvalsh(a.mT @ a), axis=-1))
    wrong = []

    def work(seed):
        rng = np.random.default_rng(seed)
        for count in rng.integers(1, 100, 150):  # more shapes than the cache keeps
            a = rng.standard_normal((count * 20, 3, 3))
            if not np.allclose(f(a), np.sum(a * a, axis=(1, 2))):
                wrong.append(count)

    workers = [threading.Thread(target=work, args=(seed,)) for seed in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert not wrong


def test_dropping_the_function_frees_what_it_closed_over():
    def callback(x):
        return x

    alive = weakref.ref(callback)
    f = lw.jit(lambda x, g=callback: lw.pure_callback(g, x, x))
    f(np.ones(2))
    del f, callback
    gc.collect()
    assert alive() is None


def test_a_spec_fixes_the_dtype_of_a_python_number():
    specs = [{"x": lw.Spec(lw.Dim("n"), lw.float32)}, lw.Spec((), lw.float32)]
    f = lw.jit(lambda tree, scale: tree["x"] * scale, specs=specs)
    np.testing.assert_array_equal(f({"x": np.float32([1, 2])}, 3), np.float32([3, 6]), strict=True)


@pytest.mark.parametrize(
    ("code", "exception", "message"),
    [
        ("lw.jit(3)", TypeError, "needs a function"),
        ("lw.jit(one, static_argnums=1)", ValueError, "static_argnums has 1, but .* takes 1"),
        ("lw.jit(one, static_argnames='y')", ValueError, "'y', which is not a parameter"),
        ("lw.jit(one, static_argnums=0)([])", TypeError, "0 must be hashable, but is a list"),
        ("lw.jit(one, static_argnums=0, donate_argnums=0)", ValueError, "both static and donated"),
        ("lw.jit(one)('text')", TypeError, "str"),
        ("lw.jit(lambda x: x if x > 0 else -x)(1.0)", TypeError, "lw.where or lw.cond"),
        ("lw.jit(lambda x: x[x > 0])(np.ones(2))", TypeError, "traced"),
        ("lw.jit(lambda x, n: lw.sum(x, axis=n))(np.ones(2), 0)", TypeError, "static_argnums"),
        ("lw.jit(one, specs=spec)", TypeError, "specs must be a list"),
        ("lw.jit(one, specs=[spec, spec])(np.ones(2))", ValueError, "the specs"),
        ("lw.jit(one, specs=[spec])(np.ones(3))", ValueError, r"input 0 .*\(2,\).*\(3,\)"),
        ("lw.jit(one, specs=[spec])(np.float32([1, 2]))", TypeError, "float64.*float32"),
    ],
)
def test_error(code, exception, message):
    names = {"lw": lw, "np": np, "one": lambda x: x, "spec": lw.Spec(2, lw.float64)}
    with pytest.raises(exception, match=message):
        eval(code, names)


def test_a_profile_has_an_event_for_each_operation(tmp_path):
    f, a = lw.jit(lambda a: lw.exp(a @ a) + 1), np.ones((50, 3, 3))
    f(a)
    with lw.profile(tmp_path / "trace.json"):
        f(a)
        lw.sort(a)
    lw.negative(a)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    region, sort = sorted(events, key=lambda event: event["ts"])
    assert (region["name"], region["args"]["detail"]) == ("region", "matmul exp add")
    assert (sort["name"], sort["args"]["operands"]) == ("sort", "float64(50, 3, 3)")
    assert {event["ph"] for event in events} == {"X"}
    assert 0 <= region["ts"] < region["ts"] + region["dur"] <= sort["ts"]
    assert [path.name for path in tmp_path.iterdir()] == ["trace.json"]


def test_a_profile_ends_whatever_goes_wrong(tmp_path):
    with pytest.raises(OSError, match="missing"), lw.profile(tmp_path / "missing" / "trace.json"):
        pass
    with (
        lw.profile(tmp_path / "outer.json"),
        pytest.raises(ValueError, match="already"),
        lw.profile(tmp_path / "inner.json"),
    ):
        pass
    with pytest.raises(ZeroDivisionError), lw.profile(tmp_path / "cut.json"):
        _ = lw.ones(2), 1 / 0
    assert json.loads((tmp_path / "cut.json").read_text())["traceEvents"]
    assert {path.name for path in tmp_path.iterdir()} == {"outer.json", "cut.json"}
