"""autocast, against NumPy with the roundings written out."""

import re

import numpy as np
import pytest

import lanewise as lw
from lanewise.amp import autocast
from primitive_table import ROWS

HALVES = [lw.float16, lw.bfloat16]


def single(x):
    return np.asarray(lw.astype(x, lw.float32))


def rounded(x, dtype=lw.float16):
    """To the nearest number of that dtype, as float64."""
    x = np.asarray(x, np.float32)
    if dtype == lw.float16:
        return x.astype(np.float16).astype(np.float64)
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(np.float64)


def product(a, b, dtype=lw.float16):
    return rounded(rounded(a, dtype) @ rounded(b, dtype), dtype)


def assert_close(found, expected, tolerance=1e-6):
    scale = np.abs(single(expected)).max()
    np.testing.assert_allclose(single(found), single(expected), rtol=0, atol=tolerance * scale)


@pytest.fixture
def draw(rng):
    return lambda *shape: lw.asarray(rng.uniform(-1, 1, shape).astype(np.float32), copy=True)


def roundings(f, *args, shape):
    """How deep in bodies each conversion of that shape to float16 is."""
    pattern = rf"^( *)%\d+: float16{re.escape(str(shape))} = convert"
    text = str(lw.make_graph(f)(*args))
    return [len(indent) // 4 for indent in re.findall(pattern, text, re.MULTILINE)]


# The classes


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(
    "f",
    [
        lambda a, b: a @ b,
        lambda a, b: lw.einsum("ij,jk->ik", a, b),
        lambda a, b: lw.tensordot(a, b, axes=1),
        lambda a, b: lw.vmap(lambda row: row @ b)(a),
    ],
)
def test_products_round_their_operands_and_their_result(draw, f, dtype):
    a, b = draw(5, 7), draw(7, 3)
    found = autocast(f, dtype)(a, b)
    assert found.dtype == dtype
    assert_close(found, product(a, b, dtype))


@pytest.mark.parametrize("dtype", HALVES)
def test_products_accumulate_in_float32(dtype):
    """In half precision, a running sum of ones stops at 2048 or at 256."""
    ones = lw.ones((2, 4096), dtype=lw.float32)
    assert autocast(lambda a: a @ a.T, dtype)(ones).tolist() == [[4096, 4096]] * 2
    assert (ones.astype(dtype) @ ones.astype(dtype).T).tolist() == [[4096, 4096]] * 2


@pytest.mark.parametrize(
    "f",
    [
        lambda xp, h: xp.exp(h / 4),
        lambda xp, h: xp.expm1(h / 4),
        lambda xp, h: xp.cosh(h / 4),
        lambda xp, h: xp.log(h),
        lambda xp, h: xp.log1p(h),
        lambda xp, h: xp.sqrt(h),
        lambda xp, h: h**2,
        lambda xp, h: h**3,
        lambda xp, h: h**-1,
        lambda xp, h: xp.sum(xp.broadcast_to(h, (200, 2, 2))),
        lambda xp, h: xp.prod(h),
        lambda xp, h: xp.mean(h),
        lambda xp, h: xp.var(h),
        lambda xp, h: xp.cumulative_sum(h, axis=0),
        lambda xp, h: xp.linalg.norm(h),
        lambda xp, h: xp.linalg.det(h),
        lambda xp, h: xp.linalg.svdvals(h),
        lambda xp, h: xp.linalg.pinv(h),
        lambda xp, h: xp.linalg.matrix_power(h, 3),
        lambda xp, h: xp.linalg.lstsq(h, h[0])[0],
    ],
)
def test_what_half_precision_would_spoil_is_in_float32(f):
    h = np.array([[301, 17], [33, 257]], np.float32)
    after_a_product = autocast(lambda x: f(lw, lw.eye(2, dtype=x.dtype) @ x))(h)
    of_an_argument = autocast(lambda x: f(lw, x))(h.astype(np.float16))
    for found in after_a_product, of_an_argument:
        assert found.dtype == lw.float32
        assert_close(found, f(np, h.astype(np.float64)), 2e-6)


@pytest.mark.parametrize(
    "f",
    [
        lw.nn.softmax,
        lw.nn.logsumexp,
        lw.nn.layer_norm,
        lambda h: lw.nn.batch_norm(h, h[0], h[1], (h[2], h[2] ** 2), training=True)[0],
        lambda h: lw.nn.cross_entropy(h, np.arange(4)),
    ],
)
def test_norms_and_losses_are_in_float32(draw, f):
    x = 4 * draw(4, 4)
    found = autocast(lambda x: f(x @ x))(x)
    assert found.dtype == lw.float32
    assert_close(found, f(product(x, x)), 2e-6)


def test_every_primitive_takes_half_precision(rng):
    """What has a float32 result gives nearly the same, in some dtype."""
    narrow = {np.dtype(np.float64): np.float16, np.dtype(np.complex128): np.complex64}
    compared = 0
    for row in ROWS:
        drawn = [np.asarray(make(rng)) for make in row.arguments]
        halves = [x.astype(narrow.get(x.dtype, x.dtype)) for x in drawn]
        singles = [lw.astype(x, lw.float32) if x.dtype == np.float16 else x for x in halves]
        expected = lw.tree.leaves(row.f(*map(lw.asarray, singles)))
        for a, b in zip(lw.tree.leaves(autocast(row.f)(*halves)), expected, strict=True):
            scale = max(1, float(lw.max(lw.abs(b.astype(lw.complex128)))) if b.size else 1)
            assert lw.allclose(a.astype(b.dtype), b, rtol=0, atol=5e-3 * scale), row.primitive
            compared += b.dtype == lw.float32
    assert compared > 100


def test_qr_of_a_product():
    eye, a = np.eye(2, dtype=np.float32), np.array([[3, 1], [4, 2]], np.float32)
    q, r = autocast(lambda eye, a: lw.linalg.qr(eye @ a), lw.float16)(eye, a)
    assert q.dtype == r.dtype == lw.float32
    signs = np.sign(np.diag(r))[:, None]
    np.testing.assert_allclose(signs * np.asarray(r), [[5, 2.2], [0, 0.4]], atol=1e-6)


@pytest.mark.parametrize(
    ("f", "dtype"),
    [
        (lambda h, x: lw.tanh(h) * 0.5 + 1, lw.float16),
        (lambda h, x: lw.where(h > 0, h, 0), lw.float16),
        (lambda h, x: lw.concat([h.T, -h])[np.array([1, 0]), ::2].reshape(-1), lw.float16),
        (lambda h, x: lw.sort(h).at[0].set(h[1]), lw.float16),
        (lambda h, x: x.astype(lw.bfloat16), lw.bfloat16),
        (lambda h, x: h + x, lw.float32),
        (lambda h, x: lw.stack([h, x]), lw.float32),
        (lambda h, x: lw.sin(x), lw.float32),
        (lambda h, x: h + 1e-8, lw.float32),
        (lambda h, x: lw.where(h > 0, h, -1e9), lw.float32),
        (lambda h, x: lw.nextafter(h, x), lw.float32),
        (lambda h, x: h * 1j, lw.complex64),
        (lambda h, x: h @ np.eye(4), lw.float64),
        (lambda h, x: lw.argmax(h), lw.int64),
    ],
)
def test_the_rest_take_the_widest_dtype(draw, f, dtype):
    x = draw(4, 4)
    found = autocast(lambda x: f(x @ x, x))(x)
    assert found.dtype == dtype
    expected = f(lw.asarray(product(x, x), dtype=lw.float32), x)
    assert lw.allclose(found.astype(expected.dtype), expected, rtol=2e-3)


def test_other_dtypes_and_arguments_pass_untouched(rng):
    def f(x, counts, *, name, twice):
        assert name == "n"
        return {"x": x @ x * (2 if twice else 1), "counts": counts @ counts}

    x, counts = rng.normal(size=(3, 3)), np.full((2, 2), 3)
    found = autocast(f)(x, counts, name="n", twice=True)
    np.testing.assert_allclose(found["x"], 2 * x @ x, rtol=1e-13)
    assert found["counts"].tolist() == [[18, 18]] * 2


def test_callbacks_and_checks_still_happen(draw):
    def f(x):
        lw.check(lw.all(x < 5), "too large")
        return lw.pure_callback(lambda h: h * h.itemsize, lw.Spec((2, 2), lw.float32), x @ x)

    x = draw(2, 2)
    assert_close(autocast(f)(x), 4 * product(x, x))
    with pytest.raises(ValueError, match="too large"):
        autocast(f)(x + 9)


def test_bad_arguments():
    with pytest.raises(TypeError, match="float16, bfloat16 or float32, not int8"):
        autocast(lw.sin, lw.int8)
    with pytest.raises(TypeError, match="needs a function"):
        autocast(3)


# Bodies and rules. Each of these gives tanh(x @ w.T).


def layer(w, x):
    return lw.tanh(x @ w.T)


@lw.custom_jvp
def with_jvp(w, x):
    return layer(w, x)


@with_jvp.defjvp
def _(primals, tangents):
    (w, x), (dw, dx) = primals, tangents
    y = with_jvp(w, x)
    return y, (1 - y**2) * (dx @ w.T + x @ dw.T)


with_vjp = lw.custom_vjp(layer)


def backward(residuals, g):
    w, x, y = residuals
    g = g * (1 - y**2)
    return g.T @ x, g @ w


with_vjp.defvjp(lambda w, x: (layer(w, x), (w, x, layer(w, x))), backward)


def in_scan(f):
    return lambda w, x: lw.scan(lambda h, _: (f(w, h), None), x, None, length=1)[0]


def in_cond(f):
    return lambda w, x: lw.cond(x[0, 0] < 9, lambda: f(w, x), lambda: -f(w, x))


def in_while_loop(f):
    def looped(w, x):
        return lw.while_loop(lambda s: s[0] < 1, lambda s: (s[0] + 1, f(w, s[1])), (0, x))[1]

    return looped


WAYS = {
    "plain": layer,
    "jit": lw.jit(layer),
    "checkpoint": lw.checkpoint(layer),
    "cond": in_cond(layer),
    "scan": in_scan(layer),
    "scan over rows": lambda w, x: lw.scan(lambda _, row: (None, layer(w, row)), None, x)[1],
    "scan over weights": lambda w, x: lw.scan(lambda h, v: (layer(v, h), None), x, w[None])[0],
    "fori_loop": lambda w, x: lw.fori_loop(0, 1, lambda i, h: layer(w, h), x),
    "while_loop": in_while_loop(layer),
    "custom_jvp": with_jvp,
    "custom_vjp": with_vjp,
    "cond by item": lambda w, x: lw.vmap(lambda row: in_cond(layer)(w, row[None])[0])(x),
    "all at once": in_scan(in_cond(lw.checkpoint(lw.jit(in_scan(with_jvp))))),
}


def total(f):
    return lambda w, x: lw.sum(f(w, x))


@pytest.mark.parametrize("way", WAYS)
def test_it_reaches_inside(draw, way):
    w, x = draw(4, 4), draw(3, 4)
    expected = rounded(np.tanh(product(x, w.T)))
    assert_close(autocast(WAYS[way])(w, x), expected)
    assert_close(lw.jit(autocast(WAYS[way]))(w, x), expected)
    assert_close(autocast(WAYS[way])(w.astype(lw.float16), x.astype(lw.float16)), expected)


@pytest.mark.parametrize("way", WAYS)
def test_it_nests_with_vmap(draw, way):
    f, w, x = WAYS[way], draw(2, 4, 4), draw(2, 3, 4)
    for axes, weights in (0, w), ((None, 0), w[0]):
        expected = rounded(np.tanh(product(x, weights.mT)))
        assert_close(lw.vmap(autocast(f), axes)(weights, x), expected)
        assert_close(autocast(lw.vmap(f, axes))(weights, x), expected)


@pytest.mark.parametrize("way", WAYS)
def test_it_nests_with_derivatives(draw, way):
    """They are right to half precision, and no better."""
    f, w, x = total(WAYS[way]), draw(4, 4), draw(3, 4)
    exact = (1 - np.tanh(single(x @ w.T)) ** 2).T @ single(x)
    derivative = lw.jacfwd if way == "while_loop" else lw.grad
    orders = [derivative(autocast(f)), autocast(derivative(f)), derivative(lw.jit(autocast(f)))]
    for slope in [*orders, lw.jit(orders[0]), lw.jacfwd(autocast(f))]:
        error = np.abs(single(slope(w, x)) - exact).max()
        assert 1e-5 < error < 5e-3
    assert orders[0](w, x).dtype == lw.float32
    assert_close(derivative(lambda w: autocast(lambda x: f(w, x))(x))(w), orders[0](w, x))
    assert_close(lw.vmap(orders[0], (None, 0))(w, x[None])[0], exact, 5e-3)


@pytest.mark.parametrize("way", ["plain", "scan", "custom_jvp", "all at once"])
def test_second_derivatives(draw, way):
    w, x = draw(2, 2), draw(3, 2)
    assert_close(lw.hessian(autocast(total(WAYS[way])))(w, x), lw.hessian(total(layer))(w, x), 1e-2)


def test_custom_rules_are_used_and_are_cast():
    near_one = lw.full((1, 1), 1 + 2**-12, dtype=lw.float32)  # which float16 rounds to 1
    by_jvp, by_vjp = lw.custom_jvp(lambda x: x), lw.custom_vjp(lambda x: x)
    by_jvp.defjvp(lambda primals, tangents: (primals[0], 7 * (tangents[0] @ near_one)))
    by_vjp.defvjp(lambda x: (x, None), lambda _, g: (7 * (g @ near_one),))
    for f in by_jvp, by_vjp:
        assert lw.grad(lambda x, f=f: lw.sum(f(x)))(near_one).item() > 7
        assert lw.grad(autocast(lambda x, f=f: lw.sum(f(x))))(near_one).item() == 7


def test_a_linear_function_may_be_its_own_rule(draw):
    w = draw(3, 3)
    f = lw.custom_jvp(lambda x: x @ w)
    f.defjvp(lambda primals, tangents: (f(*primals), f(*tangents)))
    slope = lw.grad(autocast(lambda x: lw.sum(f(x))))(draw(1, 3))
    assert_close(slope, product(np.ones((1, 3)), w.T))


def test_states_keep_their_dtypes_and_branches_agree(draw):
    def f(x):
        last, stacked = lw.scan(lambda h, _: (h @ x, 2 * (h @ x)), x @ x, None, length=2)
        return last, stacked, *lw.cond(x[0, 0] > 0, lambda: (x @ x, x @ x), lambda: (x, x.T @ x))

    assert [y.dtype for y in autocast(f)(draw(2, 2))] == [lw.float32, lw.float16] * 2


def test_derivatives_of_decompositions_stay_in_float32(draw):
    a = draw(4, 4) + 3 * lw.eye(4, dtype=lw.float32)
    for part in lw.linalg.inv, lambda a: lw.linalg.svd(a).U, lambda a: lw.linalg.polar(a)[0]:
        slope = lw.grad(lambda a, part=part: lw.sum(part(a) ** 3))
        assert_close(autocast(slope)(a), slope(a))


def test_the_innermost_autocast_decides(draw):
    x = 1000 * draw(3, 3)

    def square(x):
        return x @ x

    assert_close(autocast(autocast(square, lw.bfloat16))(x), product(x, x, lw.bfloat16))
    assert_close(autocast(lw.jit(autocast(square, lw.float32)))(x), x @ x)
    tripled = autocast(lambda x: autocast(lambda h: h * 3, lw.float32)(x @ x))(x / 1000)
    assert_close(tripled, 3 * product(x / 1000, x / 1000))


# A weight is cast once


@pytest.mark.parametrize("way", WAYS)
def test_a_weight_is_cast_once_outside_every_body(draw, way):
    def f(w, x):
        return lw.fori_loop(0, 3, lambda i, h: WAYS[way](w, h) @ w, x @ w.T)

    w, x = draw(4, 4), draw(3, 4)
    assert roundings(autocast(f), w, x, shape=(4, 4)) == [0]
    assert roundings(autocast(lambda x: f(w, x)), x, shape=(4, 4)) == [0]


def test_a_recurrent_cell_sums_its_weights_gradient_in_float32():
    def loss(w):
        ones = lw.ones((3000, 1), dtype=lw.float32)
        return lw.scan(lambda sum, x: (sum + (x @ w)[0], None), 0.0, ones)[0]

    assert lw.jit(lw.grad(autocast(loss)))(lw.ones((1, 1), dtype=lw.float32)).item() == 3000


def test_symbolic_and_empty_sizes(draw):
    rows = lw.Dim("rows", min=0)
    specs = [lw.Spec((4, 4), lw.float32), lw.Spec((rows, 4), lw.float32)]

    def first_half(w, x):
        return layer(w, x[: lw.dim_from(lw.asarray(x.shape[0]) // 2, max=9)])

    w = draw(4, 4)
    for way in "scan", "scan over rows", "custom_jvp", "checkpoint":
        outer = lw.jit(autocast(WAYS[way]), specs=specs)
        inner = autocast(lw.jit(WAYS[way], specs=specs))
        for x in draw(5, 4), draw(0, 4):
            expected = rounded(np.tanh(product(x, w.T)))
            np.testing.assert_allclose(single(outer(w, x)), expected, atol=1e-6)
            np.testing.assert_allclose(single(inner(w, x)), expected, atol=1e-6)
    x = draw(6, 4)
    assert_close(lw.jit(autocast(first_half), specs=specs)(w, x), autocast(layer)(w, x[:3]))


def test_on_a_device(draw, gpu):
    w, x = draw(4, 4), draw(3, 4)
    found = lw.jit(autocast(in_scan(layer)))(w.to_device(gpu), x)
    assert found.device == gpu
    assert_close(found.to_device("cpu"), rounded(np.tanh(product(x, w.T))), 1e-3)
