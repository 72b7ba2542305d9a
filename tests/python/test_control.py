"""Branches, loops, custom rules and callbacks, beyond their rows in the registry's table."""

import gc
import re
import warnings
import weakref

import numpy as np
import pytest

import lanewise as lw
from calculus import assert_trees_close, check_derivatives
from samples import DTYPES, assert_same, random_array


def halvings(x):
    return lw.while_loop(lambda s: s[0] > 1, lambda s: (s[0] / 2, s[1] + 1), (x, 0))[1]


def test_each_item_loops_for_its_own_time():
    x = np.array([1.0, 8, 100])
    assert lw.vmap(halvings)(x).tolist() == [0, 3, 7]
    assert lw.vmap(lw.vmap(halvings))(np.outer([1, 4], x)).tolist() == [[0, 3, 7], [2, 5, 9]]


def test_fori_loop():
    def power(x, n):
        return lw.fori_loop(0, n, lambda i, p: p * x, 1.0)

    assert float(lw.grad(power)(2.0, 5)) == 80
    assert lw.vmap(power, (None, 0))(2.0, np.array([0, 3, -1])).tolist() == [1, 8, 1]
    assert lw.vmap(lw.jacfwd(power), (None, 0))(2.0, np.array([0, 3])).tolist() == [0, 12]
    x = lw.asarray([1.0, 2, 4, 8])
    assert float(lw.fori_loop(1, 4, lambda i, total: total + x[i], 0)) == 14
    assert lw.fori_loop(0, 4, lambda i, y: y.at[i].set(i), x).tolist() == [0, 1, 2, 3]


def test_scan_over_trees_and_over_nothing():
    def step(state, x):
        return {"sum": state["sum"] + x["a"] * x["b"]}, [state["sum"], None]

    state, (before, nothing) = lw.scan(step, {"sum": 0}, {"a": np.arange(3.0), "b": np.full(3, 2)})
    assert (float(state["sum"]), before.tolist(), nothing) == (6, [0, 0, 2], None)
    assert lw.scan(lambda n, _: (2 * n, n), 1, length=4)[1].tolist() == [1, 2, 4, 8]
    state, ys = lw.scan(lambda n, x: (n + 1, x), 7, np.zeros((0, 2)))
    assert (int(state), ys.shape) == (7, (0, 2))
    assert (
        float(lw.grad(lambda h: lw.scan(lambda h, x: (h * x, None), h, np.zeros(0))[0])(1.0)) == 1
    )


def test_what_does_not_vary_stays_unbatched_in_a_loop():
    def count(x):
        return lw.scan(lambda state, t: ((state[0] + 1, state[1] + t), None), (0, 0.0), x)[0]

    steps, totals = lw.vmap(count, out_axes=(None, 0))(np.ones((2, 3)))
    assert (steps.tolist(), totals.tolist()) == (3, [3, 3])


def test_a_derivative_that_reaches_the_state_late(rng):
    def shift(x):
        return lw.scan(
            lambda s, _: ((x * s[2], s[0], lw.sin(s[1] + 1)), s[2]), (0.0, 0.0, 1.0), length=6
        )

    check_derivatives(shift, [0.7], rng)


def test_an_unused_result_puts_no_nan_in_the_gradient():
    def looped(x):
        return lw.scan(lambda s, _: ((2 * s[0], lw.sqrt(s[0])), None), (x, 0.0), length=2)[0][0]

    for f in [looped, lw.checkpoint(looped)]:
        assert float(lw.grad(f)(0.0)) == 4
    assert float(lw.grad(lambda x: lw.checkpoint(lambda a, b: (a, b))(x, lw.sqrt(x))[0])(0.0)) == 1


def test_stop_gradient_is_seen_through_bodies():
    def stopped(x):
        return lw.scan(lambda _, t: (lw.checkpoint(lw.stop_gradient)(t), None), 0.0, x[None])[0]

    assert float(lw.jacfwd(lambda x: lw.sqrt(stopped(x)) + x)(0.0)) == 1


def test_a_known_predicate_calls_one_branch():
    assert float(lw.cond(True, lw.exp, pytest.fail, 0.0)) == 1
    assert float(lw.grad(lambda x: lw.cond(x < 0, pytest.fail, lw.square, x))(3.0)) == 6


def test_a_number_takes_the_dtype_of_the_other_branch():
    x = np.array([-1, 2], np.float32)
    for f in [
        lambda x: lw.cond(x > 0, lambda: x, lambda: 0),
        lambda x: lw.cond(x <= 0, lambda: 0.0, lambda: x),
    ]:
        assert_same(lw.vmap(f)(x), np.maximum(x, 0))


def test_the_nan_of_an_untaken_branch_stays_out_of_gradients():
    def f(x, w):
        return lw.cond(x > 0, lambda: lw.sqrt(x * w), lambda: x * w)

    x = np.array([-1.0, 4.0])
    by_x, by_w = lw.grad(lambda x, w: lw.sum(lw.vmap(f, (0, None))(x, w)), (0, 1))(x, 1.0)
    assert (by_x.tolist(), float(by_w)) == ([1, 0.25], 0)
    assert lw.vmap(lw.grad(f), (0, None))(x, 1.0).tolist() == [1, 0.25]


def refuse_negative(x):
    assert x >= 0
    return x


TABLE = lw.arange(3.0)
# Each is fine for x = 1, and for x = -9 would raise, warn or never end.
HAZARDS = {
    "index": lambda x: TABLE[x.astype(lw.int64)],
    "warning": lambda x: lw.linalg.svdvals(lw.sqrt(x)[None, None])[0],
    "loop": lambda x: lw.while_loop(lambda y: y < 1, lambda y: y - 1, x),
    "callback": lambda x: lw.pure_callback(refuse_negative, x, x),
}
WRAPPERS = {
    "plain": lambda f: f,
    "scan": lambda f: lambda x: lw.scan(lambda _, t: (f(t), None), x, x[None])[0],
    "vmap": lambda f: lambda x: lw.vmap(f)(lw.stack([x, x]))[1],
    "cond": lambda f: lambda x: lw.cond(x < 5, f, lw.negative, x),
    "checkpoint": lw.checkpoint,
}


@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_path_that_an_item_does_not_take_raises_nothing(hazard, wrapper):
    f = WRAPPERS[wrapper](HAZARDS[hazard])
    x = np.array([1.0, -9.0])
    assert lw.vmap(lambda x: lw.cond(x > 0, f, lw.negative, x))(x).tolist() == [1, 9]
    looped = lw.vmap(lambda x: lw.while_loop(lambda y: y > 0, lambda y: -f(y), x))
    assert looped(x).tolist() == [-1, -9]


def test_a_path_that_an_item_takes_still_raises():
    x = np.array([1.0, -9.0, -9.0])

    def taking(hazard):
        return lw.vmap(lambda x, taken: lw.cond(taken, HAZARDS[hazard], lw.negative, x))

    with pytest.raises(IndexError, match="-9"):
        taking("index")(x, np.array([True, False, True]))
    with pytest.warns(lw.LinAlgWarning, match="1 of 3 matrices failed. The first, at index 2"):
        taking("warning")(x, np.array([True, False, True]))


def test_a_derivative_does_not_repeat_a_warning():
    with warnings.catch_warnings(record=True, action="always") as caught:
        lw.grad(lw.checkpoint(HAZARDS["warning"]))(-9.0)
    assert len(caught) == 1


def test_a_loop_that_the_gradient_does_not_pass_through():
    def root(a):
        x = lw.while_loop(lambda x: lw.abs(x * x - a) > 1e-14, lambda x: (x + a / x) / 2, a)
        x = lw.stop_gradient(x)
        return (x + a / x) / 2

    for f in [root, lw.checkpoint(root)]:
        assert float(lw.grad(f)(4.0)) == pytest.approx(0.25)


@pytest.mark.parametrize("convert", [np.array, lambda x: lw.asarray(x, copy=True)])
@pytest.mark.parametrize(
    "run",
    [
        lambda f, t: lw.vmap(f, (0, None))(np.ones(2), t),
        lambda f, t: lw.grad(f)(1.0, t),
        lambda f, t: lw.jacfwd(f)(1.0, tree=t),
        lambda f, t: lw.jvp(f, (1.0, t), (1.0, t)),
        lambda f, t: lw.checkpoint(f)(1.0, t),
        lambda f, t: lw.cond(True, f, f, 1.0, t),
        lambda f, t: lw.vmap(lambda x: lw.cond(x > 0, f, f, x, t))(np.ones(2)),
        lambda f, t: lw.scan(lambda t, x: (t, f(x, t)), t, np.ones(2)),
    ],
)
def test_a_transformed_function_never_changes_its_callers_arrays(convert, run):
    def f(x, tree):
        w = tree["w"]
        w[0] = x
        w += x
        return lw.sum(w)

    tree = {"w": convert([5.0, 6.0])}
    run(f, tree)
    assert tree["w"].tolist() == [5, 6]


# Custom rules


@lw.custom_vjp
def clip_gradient(x, limit):
    return x


clip_gradient.defvjp(
    lambda x, limit: (x, limit), lambda limit, g: (lw.clip(g, -limit, limit), None)
)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_custom_rule_survives_every_transform(wrapper):
    f = WRAPPERS[wrapper](lambda x: 10 * clip_gradient(x, 0.5))
    assert float(lw.grad(f)(1.0)) == 0.5
    assert lw.vmap(lw.grad(f))(np.ones(2)).tolist() == [0.5, 0.5]
    assert lw.grad(lambda x: lw.sum(lw.vmap(f)(x)))(np.ones(2)).tolist() == [0.5, 0.5]


def test_custom_jvp_with_trees_keywords_and_fixed_arguments():
    def apply(g, pair, scale=3.0):
        return {"y": g(pair[0] * pair[1]) * scale}

    f = lw.custom_jvp(apply, nondiff_argnums=(0,))
    f.defjvp(lambda g, primals, tangents: (f(g, *primals), {"y": 7 * tangents[0][0] + tangents[1]}))
    assert float(f(lw.exp, (0.0, 1.0))["y"]) == 3
    assert float(lw.grad(lambda x: f(lw.exp, (x, x), scale=x)["y"])(1.0)) == 8
    assert f.__name__ == "apply"


def test_the_rule_of_a_linear_function_may_call_it():
    double = lw.custom_jvp(lambda x: 2 * x)
    double.defjvp(lambda x, dx: (double(*x), double(*dx)))
    assert lw.grad(lambda x: lw.sum(lw.vmap(double)(x)))(np.ones(2)).tolist() == [2, 2]


def test_a_custom_function_may_close_over_a_mapped_array():
    def f(x, scale):
        g = lw.custom_jvp(lambda x: x * scale)
        g.defjvp(lambda x, dx: (x[0], 5 * dx[0]))
        return lw.checkpoint(g)(x)

    assert lw.vmap(f, (None, 0))(2.0, np.arange(2.0)).tolist() == [0, 2]


@pytest.mark.parametrize("hazard", HAZARDS)
def test_a_rule_raises_nothing_for_items_that_have_finished(hazard):
    def guarded(x):
        return lw.stop_gradient(HAZARDS[hazard](lw.stop_gradient(x)))

    forward = with_rule(lambda x: -x, lambda x, dx: (-x[0], -guarded(x[0]) * dx[0]))
    looped = lw.vmap(lambda x: lw.while_loop(lambda y: y > 0, forward, x))
    x = np.array([1.0, -9.0])
    assert lw.jvp(looped, (x,), (np.ones(2),))[1].tolist() == [-1, 1]

    backward = lw.custom_vjp(lambda x: -x)
    backward.defvjp(lambda x: (-x, x), lambda x, g: (-guarded(x) * g,))
    branched = lw.vmap(lambda x: lw.cond(x > 0, WRAPPERS["vmap"](backward), lw.positive, x))
    assert lw.grad(lambda x: lw.sum(branched(x)))(x).tolist() == [-1, 1]


def test_a_linear_rule_may_count_as_it_loops():
    def rule(primals, tangents):
        (x,), (dx,) = primals, tangents
        return x, lw.fori_loop(0, 4, lambda i, total: total + i * x * dx, 0.0)

    assert float(lw.grad(with_rule(lw.positive, rule))(2.0)) == 12


def test_python_numbers_do_not_widen_a_custom_function():
    scaled = lw.custom_vjp(lambda x, a=2.0: x * a)
    scaled.defvjp(lambda x, a: (x * a, a), lambda a, g: (g * a, None))
    value, gradient = lw.vmap(lw.value_and_grad(scaled))(np.ones(1, np.float32))
    assert value.dtype == gradient.dtype == scaled(np.float32(1)).dtype == lw.float32


@pytest.mark.parametrize(
    "transform", [lw.grad, lw.vmap, lambda f: lw.grad(lambda x: lw.sum(lw.vmap(f)(x)))]
)
def test_a_rule_that_closes_over_a_traced_array_is_freed(transform):
    rules = []

    def f(x):
        def backward(_, g):
            return (lw.reshape(g, x.shape),)

        rules.append(weakref.ref(backward))
        identity = lw.custom_vjp(lambda y: y)
        identity.defvjp(lambda y: (y, None), backward)
        return lw.sum(identity(lw.sin(x)))

    transform(f)(np.ones((2, 2)))
    gc.collect()
    assert rules[0]() is None


# Callbacks


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("vectorized", [False, True])
def test_a_callback_in_every_dtype(rng, dtype, vectorized):
    x, y, shapes = random_array(rng, (2, 4, 3), dtype), random_array(rng, 3, dtype), set()

    def host(x, y):
        assert (type(x), x.dtype, x.shape) == (np.ndarray, dtype, y.shape)
        shapes.add(x.shape)
        return {"product": x * y, "first": x[..., 0]}

    specs = {"product": lw.Spec(3, dtype), "first": lw.Spec((), dtype)}
    result = lw.vmap(lw.vmap(lambda x: lw.pure_callback(host, specs, x, y, vectorized=vectorized)))(
        x
    )
    assert_trees_close(result, {"product": x * y, "first": x[..., 0]}, 1e-6)
    assert shapes == {(2, 4, 3) if vectorized else (3,)}


def test_a_callback_in_bfloat16():
    x = lw.asarray([1, 2], dtype=lw.bfloat16)
    assert lw.vmap(lambda x: lw.pure_callback(lambda x: x * 2, x, x))(x).tolist() == [2, 4]


def test_a_callback_may_reuse_its_buffer():
    buffer = np.zeros(1)
    result = lw.vmap(lambda x: lw.pure_callback(lambda x: np.add(x, 1, out=buffer), x, x))
    assert result(np.array([[1.0], [2.0]])).tolist() == [[2], [3]]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_an_exception_in_a_callback_arrives_unchanged(wrapper):
    error = KeyError("mine")

    def fail(x):
        raise error

    with pytest.raises(KeyError) as caught:
        lw.vmap(WRAPPERS[wrapper](lambda x: lw.pure_callback(fail, x, x)))(np.ones(2))
    assert caught.value is error
    assert caught.traceback[-1].name == "fail"


def with_rule(f, rule):
    f = lw.custom_jvp(f)
    f.defjvp(rule)
    return f


def with_backward(backward):
    f = lw.custom_vjp(lambda x: lw.sum(x))
    f.defvjp(lambda x: (lw.sum(x), None), backward)
    return f


def endless(x):
    return lw.cond(x > 0, endless, lw.negative, x - 1)


ERRORS = [
    ("lw.vmap(endless)(x)", ValueError, "nested more than 128 deep"),
    ("lw.fori_loop(0, 2, lambda i, s: s[1:], x)", ValueError, "fori_loop: part 0 of the state"),
    (
        "lw.grad(lambda a: with_rule(lambda t: t * a, max)(1.0))(1.0)",
        TypeError,
        "closes over an array",
    ),
    ("lw.cond(x > 0, abs, abs, x)", ValueError, "must be a scalar, but has shape (3,)"),
    (
        "lw.vmap(lambda t: lw.cond(t, lambda: x, lambda: t))(x)",
        ValueError,
        "of shape (3,) in one branch and float64 of shape () in the other",
    ),
    (
        "lw.vmap(lambda t: lw.cond(t, lambda: t, lambda: t > 0))(x)",
        TypeError,
        "bool of shape () in the other",
    ),
    (
        "lw.vmap(lambda t: lw.cond(t, lambda: t, lambda: [t]))(x)",
        ValueError,
        "cond: the results of the two branches",
    ),
    ("lw.while_loop(lambda s: s > 0, lambda s: s - 1, x)", ValueError, "must be a scalar"),
    ("lw.while_loop(lambda s: (s, s), lambda s: s, 1.0)", TypeError, "must be one scalar"),
    (
        "lw.while_loop(lw.any, lambda s: s[1:], x)",
        ValueError,
        "goes into the body as float64 of shape (3,) and comes out as float64 of shape (2,)",
    ),
    ("lw.while_loop(lw.any, lambda s: (s,), x)", ValueError, "while_loop: the initial state and"),
    ("lw.grad(lambda t: lw.while_loop(lambda s: s < 9, lw.exp, t))(1.0)", TypeError, "Use scan"),
    ("lw.fori_loop(0, 2.0, max, x)", TypeError, "fori_loop: dtype float64"),
    ("lw.scan(lambda s, t: s, 0.0, x)", TypeError, "must return a pair"),
    ("lw.scan(lambda s, t: (s, t), 0.0)", ValueError, "needs a length"),
    ("lw.scan(lambda s, t: (s, t), 0.0, length=-1)", ValueError, "negative size"),
    ("lw.scan(lambda s, t: (s, t), 0.0, (x, x[1:]))", ValueError, "sequence 1 has shape (2,)"),
    ("lw.scan(lambda s, t: (s * 1j, t), x, x)", TypeError, "comes out as complex128"),
    ("lw.scan(lambda s, t: (s if t else -s, t), x, x)", TypeError, "lw.cond"),
    ("lw.custom_jvp(abs)(x)", TypeError, "give it one with defjvp"),
    (
        "lw.grad(with_rule(lw.sin, lambda p, t: t[0]))(1.0)",
        TypeError,
        "must return (result, tangent)",
    ),
    (
        "lw.grad(with_rule(lw.sin, lambda p, t: (p[0], x)))(1.0)",
        ValueError,
        "the rule's tangent 0 is float64 of shape (3,)",
    ),
    (
        "lw.grad(with_rule(lw.sin, lambda p, t: (p[0], t[0] * t[0])))(1.0)",
        TypeError,
        "multiply, which is not linear",
    ),
    (
        "lw.grad(with_rule(lw.sin, lambda p, t: (p[0], lw.exp(t[0]))))(1.0)",
        TypeError,
        "exp, which is not linear",
    ),
    (
        "lw.grad(lambda a: with_rule(abs, lambda p, t: (p[0], a * t[0]))(a))(1.0)",
        TypeError,
        "closes over an array",
    ),
    (
        "lw.pure_callback(lambda: x, lw.Spec(2, float))",
        ValueError,
        "promised as float64 of shape (2,), but is float64 of shape (3,)",
    ),
    ("lw.pure_callback(lambda: x, lw.Spec(3, int))", TypeError, "promised as int64"),
    ("lw.pure_callback(lambda: x, [x])", ValueError, "pure_callback: result_specs and"),
    ("lw.grad(lambda t: lw.pure_callback(abs, t, t))(1.0)", TypeError, "wrap it in custom_jvp"),
    (
        "lw.grad(with_backward(lambda _, g: g))(x)",
        TypeError,
        "an entry for each of the 1 arguments",
    ),
    (
        "lw.grad(with_backward(lambda _, g: (g,)))(x)",
        ValueError,
        "cotangent 0 is float64 of shape (), but must be",
    ),
]


@pytest.mark.parametrize(("code", "exception", "message"), ERRORS, ids=[row[0] for row in ERRORS])
def test_error(code, exception, message):
    with pytest.raises(exception, match=re.escape(message)):
        eval(code, {**globals(), "x": np.ones(3)})


def test_python_numbers_in_a_loop_widen_nothing():
    xs = np.float32([1, 2, 3])
    total, scaled = lw.scan(lambda total, x: (total + x, total * x), 0.0, xs)
    assert (total.dtype, scaled.dtype, scaled.tolist()) == (lw.float32, lw.float32, [0, 2, 9])
    stepped = lw.fori_loop(0, 3, lambda i, x: x + 0.5 * i, xs)
    assert (stepped.dtype, stepped.tolist()) == (lw.float32, [2.5, 3.5, 4.5])


def test_a_number_that_the_body_makes_an_array_keeps_that_arrays_precision():
    def step(total, x):
        return total + np.float64(1e-9), total * x

    _, products = lw.scan(step, 1.0, np.float32([1, 1]))
    assert products.tolist() == [1, 1 + 1e-9]


@pytest.mark.parametrize("backward", [lambda x, g: (x * g,), lambda x, g: (x,)])
def test_a_rule_may_not_save_a_tangent_for_a_backward_function(backward):
    square = lw.custom_vjp(lambda x: x * x)
    square.defvjp(lambda x: (x * x, x), backward)
    f = with_rule(lw.sin, lambda p, t: (p[0], lw.jvp(square, t, t)[1]))
    with pytest.raises(TypeError, match="not linear in its tangents"):
        lw.grad(f)(2.0)
