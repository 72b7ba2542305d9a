"""Optimizers: worked values, PyTorch, the papers' formulas, and transforms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise import optim

STEPS = 100

EVERY = {
    "sgd": lambda rate: optim.sgd(rate, 0.9, True, weight_decay=0.1),
    "adam": optim.adam,
    "adamw": optim.adamw,
    "radam": lambda rate: optim.radam(rate, (0.9, 0.9)),
    "rmsprop": lambda rate: optim.rmsprop(rate, momentum=0.5, centered=True),
    "adagrad": optim.adagrad,
    "rowwise": lambda rate: optim.rowwise_adagrad(rate, weight_decay=0.1, half_life=4),
    "ftrl": lambda rate: optim.ftrl(rate, l1=0.01, l2=0.1),
}
every = pytest.mark.parametrize("make", EVERY.values(), ids=EVERY)


def run(opt, params, gradients):
    state = opt.init(params)
    for g in gradients:
        params, state = opt.step(params, g, state)
    return params, state


def assert_trees(check, got, wanted, **tolerances):
    for a, b in zip(lw.tree.leaves(got), lw.tree.leaves(wanted), strict=True):
        check(lw.asarray(a).to_device("cpu"), b, **tolerances)


def draw(rng, shape, dtype=np.float64):
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def sparse_gradients(rng, rows, width, count=STEPS):
    return [lw.RowSparse(rng.integers(0, rows, 6), draw(rng, (6, width))) for _ in range(count)]


# Worked values


def test_nesterov_with_a_rate_that_changes():
    opt = optim.sgd(lambda t: lw.where(t == 0, 0.1, 0.01), momentum=0.9, nesterov=True)
    assert float(run(opt, 1.0, [1.0])[0]) == pytest.approx(0.81, abs=1e-15)
    assert float(run(opt, 1.0, [1.0, 1.0])[0]) == pytest.approx(0.7829, abs=1e-15)


def test_adamw_after_one_step():
    assert float(run(optim.adamw(0.1, weight_decay=0.01), 1.0, [0.5])[0]) == pytest.approx(0.899)


@pytest.mark.parametrize("g", [np.array([[3.0, 4.0]]), lw.RowSparse([0], [[3.0, 4.0]])])
def test_rowwise_adagrad_keeps_one_sum_for_each_row(g):
    w, state = run(optim.rowwise_adagrad(0.1), lw.ones((1, 2)), [g])
    assert_allclose(w, [[0.915147, 0.886863]], atol=1e-6)
    assert state.moments["row_sum"].tolist() == [12.5]


def test_small_updates_are_lost_on_float16_but_not_on_a_master():
    steps = [lw.asarray(1.0, dtype=lw.float16)] * 10
    assert float(run(optim.sgd(1e-4), lw.ones((), dtype=lw.float16), steps)[0]) == 1
    master = run(optim.sgd(1e-4), lw.ones((), dtype=lw.float32), steps)[0]
    assert float(master) == pytest.approx(0.999, abs=1e-6)


# Against PyTorch

SHARED_WITH_PYTORCH = [
    ("sgd", "SGD", {}),
    ("sgd", "SGD", {"momentum": 0.9, "weight_decay": 0.1}),
    ("sgd", "SGD", {"momentum": 0.8, "nesterov": True, "weight_decay": 0.01}),
    ("adam", "Adam", {}),
    ("adam", "Adam", {"betas": (0.0, 0.9), "eps": 1e-2, "weight_decay": 0.1}),
    ("adamw", "AdamW", {}),
    ("adamw", "AdamW", {"betas": (0.8, 0.95), "weight_decay": 0.3}),
    ("radam", "RAdam", {}),
    ("radam", "RAdam", {"betas": (0.5, 0.9), "eps": 1e-2, "weight_decay": 0.1}),
    ("radam", "RAdam", {"betas": (0.5, 0.6)}),
    ("rmsprop", "RMSprop", {}),
    ("rmsprop", "RMSprop", {"alpha": 0.9, "momentum": 0.5, "centered": True, "weight_decay": 0.1}),
    ("adagrad", "Adagrad", {}),
    ("adagrad", "Adagrad", {"initial_sum": 0.5, "eps": 1e-2, "weight_decay": 0.1}),
]


@pytest.mark.parametrize(("name", "theirs", "options"), SHARED_WITH_PYTORCH)
def test_dense_steps_follow_pytorch(torch, rng, name, theirs, options):
    leaves = [((5, 3), np.float64), ((), np.float64), ((4,), np.complex128), ((40,), np.float32)]
    params = [draw(rng, *leaf) for leaf in leaves]
    gradients = [[draw(rng, *leaf) for leaf in leaves] for _ in range(STEPS)]
    ours, _ = run(
        getattr(optim, name)(lw.schedules.exponential(0.05, 0.98), **options), params, gradients
    )

    tensors = [torch.tensor(p) for p in params]
    renamed = {k.replace("initial_sum", "initial_accumulator_value"): v for k, v in options.items()}
    reference = getattr(torch.optim, theirs)(tensors, lr=0.05, **renamed)
    for step, gradient in enumerate(gradients):
        reference.param_groups[0]["lr"] = 0.05 * 0.98**step
        for tensor, g in zip(tensors, gradient, strict=True):
            tensor.grad = torch.tensor(g)
        reference.step()
    for got, tensor, (_, dtype) in zip(ours, tensors, leaves, strict=True):
        assert np.asarray(got).dtype == dtype
        assert_allclose(got, tensor.numpy(), rtol=0, atol=1e-5 if dtype == np.float32 else 1e-13)


@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
@pytest.mark.parametrize(
    ("name", "theirs"), [("sgd", "SGD"), ("adagrad", "Adagrad"), ("adam", "SparseAdam")]
)
def test_sparse_steps_follow_pytorch(torch, rng, name, theirs):
    table, gradients = draw(rng, (20, 3)), sparse_gradients(rng, 20, 3)
    ours, _ = run(getattr(optim, name)(0.05), table, gradients)
    tensor = torch.tensor(table)
    reference = getattr(torch.optim, theirs)([tensor], lr=0.05)
    for step, (indices, rows) in enumerate(gradients, 1):
        if name == "adam":  # SparseAdam adds eps before the correction, and Adam after it
            reference.param_groups[0]["eps"] = 1e-8 * (1 - 0.999**step) ** 0.5
        tensor.grad = torch.sparse_coo_tensor(indices[None], rows, table.shape)
        reference.step()
    assert_allclose(ours, tensor.numpy(), rtol=0, atol=1e-13)


# Against the formulas


def test_ftrl_follows_its_paper(rng):
    alpha, beta, l1, l2 = 0.3, 0.7, 4.0, 0.2
    gradients = draw(rng, (STEPS, 50))
    w, z, n = np.zeros((3, 50))
    for g in gradients:
        z = z + g - (np.sqrt(n + g * g) - np.sqrt(n)) / alpha * w
        n = n + g * g
        w = np.where(abs(z) <= l1, 0, -(z - np.sign(z) * l1) / ((beta + np.sqrt(n)) / alpha + l2))
    ours, _ = run(optim.ftrl(alpha, beta=beta, l1=l1, l2=l2), np.zeros(50), gradients)
    assert 0 < np.count_nonzero(w) < 50
    assert_allclose(ours, w, rtol=1e-11)


def test_ftrl_waits_for_a_rate_above_zero():
    w, state = run(optim.ftrl(lw.schedules.linear_warmup(0.1, 5)), lw.ones(2), [lw.ones(2)])
    assert w.tolist() == [1, 1] and state.moments["linear"].tolist() == [0, 0]


def test_the_row_counter_scales_the_weight_decay(rng):
    table, gradients = draw(rng, (30, 4)), sparse_gradients(rng, 30, 4)
    ours, state = run(optim.rowwise_adagrad(0.1, weight_decay=0.02, half_life=7), table, gradients)
    w, (h, count, last) = table.copy(), np.zeros((3, 30))
    for t, (indices, rows) in enumerate(gradients):
        for i in set(indices):
            count[i], last[i] = 1 + count[i] * 2 ** (-(t - last[i]) / 7), t
            g = rows[indices == i].sum(0) + 0.02 * 7 / count[i] * w[i]
            h[i] += np.mean(g * g)
            w[i] -= 0.1 * g / (np.sqrt(h[i]) + 1e-10)
    assert_allclose(ours, w, atol=1e-13)
    assert_trees(assert_allclose, state.moments, [count, last, h], rtol=1e-13)


def test_the_row_counter_is_float64_beside_float32_weights():
    opt, w = optim.rowwise_adagrad(0.1, half_life=1e300), lw.ones((1, 2), dtype=lw.float32)
    state = opt.init(w)
    state.moments["row_count"] += 2**24
    assert opt.step(w, w, state)[1].moments["row_count"].tolist() == [2**24 + 1]


# Sparse gradients


@every
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_a_sparse_step_is_a_dense_step_on_its_rows_alone(rng, make, dtype):
    opt, table = make(0.1), draw(rng, (7, 2, 3), dtype)
    table, state = run(opt, table, draw(rng, (2, 7, 2, 3), dtype))
    indices, rows = np.int32([[1, 6], [-1, 1], [4, 1]]), draw(rng, (3, 2, 2, 3), dtype)
    dense = np.zeros(table.shape, dtype)
    np.add.at(dense, indices, rows)
    got, wanted = (opt.step(table, g, state) for g in (lw.RowSparse(indices, rows), dense))
    for new, full, old in zip(*map(lw.tree.leaves, (got, wanted, (table, state))), strict=True):
        if new.ndim:
            assert_allclose(new[[1, 4, 6]], full[[1, 4, 6]], rtol=1e-13)
            assert_array_equal(new[[0, 2, 3, 5]], old[[0, 2, 3, 5]])


@pytest.mark.parametrize("name", ["sgd", "adam", "rowwise"])
@pytest.mark.parametrize(
    "wrap",
    [lambda f: f, lw.jit, lambda f: lw.jit(f, donate_argnums=(0, 2))],
    ids=["plain", "jit", "donated"],
)
def test_a_sparse_step_leaves_the_table_and_its_moments_where_they_are(rng, name, wrap):
    def addresses(tree):
        return [np.asarray(x).ctypes.data for x in lw.tree.leaves(tree) if x.size > 1000]

    opt = EVERY[name](0.1)
    params = {"bias": lw.ones(3), "table": lw.ones((20_000, 4), dtype=lw.float16)}
    state, step = opt.init(params), wrap(lambda p, g, s: opt.step(p, g, s, skip=s.step == 9))
    homes = addresses((params, state))
    for g in sparse_gradients(rng, 20_000, 4, 3):
        params, state = step(params, {"bias": np.ones(3), "table": g}, state)
        assert addresses((params, state)) == homes
        assert lw.all(params["table"][g.indices] != 1)


def test_the_arguments_of_a_sparse_step_keep_their_values():
    opt, table = optim.adam(0.1), lw.ones((20_000, 4))
    state = opt.init(table)
    new, _ = opt.step(table, lw.RowSparse([5], np.ones((1, 4))), state)
    assert lw.all(table == 1) and not lw.any(state.moments["mean"])
    assert int(lw.count_nonzero(new != 1)) == 4


@every
def test_empty_things_change_nothing(make):
    params = [lw.ones((3, 2)), lw.ones((0, 2)), lw.ones(2)]
    gradients = [lw.RowSparse([], np.ones((0, 2))), lw.ones((0, 2)), None]
    new, state = run(make(0.1), params, [gradients])
    assert_trees(assert_array_equal, new, params)
    assert int(state.step) == 1
    assert run(make(0.1), {}, [{}])[0] == {}


def test_an_empty_mask_is_an_array_like_any_other():
    mask, opt = np.zeros(0, bool), optim.sgd(0.5, momentum=0.5)
    frozen = optim.partition([opt, None], [0, 1])
    new, _ = run(frozen, [lw.ones(1), mask], [[lw.ones(1), None]])
    assert [x.tolist() for x in new] == [[0.5], []]
    with pytest.raises(ValueError, match='its moment "momentum" is bool'):
        opt.step(1.0, 1.0, opt.init(1.0)._replace(moments={"momentum": mask}))


def test_each_parameter_stays_on_its_device(gpu):
    opt, ones = optim.sgd(0.5), lw.ones(3, dtype=lw.float32)
    params = [ones.to_device(gpu), ones]
    new, _ = opt.step(params, params, opt.init(params))
    assert [(x.device, x.tolist()) for x in new] == [(gpu, [0.5] * 3), ("cpu", [0.5] * 3)]


# Options and partitions


@every
def test_a_skipped_step_changes_nothing_even_with_nan(rng, make):
    opt = make(0.1)
    before = run(opt, [lw.ones(3), lw.ones((4, 2))], [[draw(rng, 3), draw(rng, (4, 2))]])
    bad = [np.full(3, np.nan), lw.RowSparse([1], [[np.inf, np.nan]])]
    assert_trees(assert_array_equal, opt.step(before[0], bad, before[1], skip=True), before)


@pytest.mark.parametrize("dtype", [lw.float16, lw.bfloat16])
def test_half_precision_accumulates_in_float32(dtype):
    opt, w = optim.adam(0.125), lw.ones((2, 1), dtype=dtype)
    g = lw.RowSparse(np.zeros(5000, int), lw.full((5000, 1), 2.0**15, dtype=dtype))
    new, state = opt.step(w, g, opt.init(w), gradient_scale=2.0**-40, skip=False)
    assert new.dtype == dtype and new.tolist() == [[0.875], [1]]
    assert_allclose(state.moments["mean"], np.float32([[500 * 2.0**-25], [0]]), 1e-6, strict=True)


def test_unscaling_the_update_and_the_half_copy_are_one_region():
    opt, master = optim.adam(0.1), lw.ones(5000, dtype=lw.float32)

    def step(master, g, state, scale, skip):
        master, state = opt.step(master, g, state, gradient_scale=scale, skip=skip)
        return master, master.astype(lw.float16), state

    plan = lw.jit(step).explain(master, master.astype(lw.float16), opt.init(master), 0.5, False)
    assert sum("(5000,) = " in line for line in str(plan).splitlines()) == 1
    assert 0 <= plan.peak_bytes - 5000 * (3 * 4 + 2) < 100


def test_a_partition_is_its_optimizers_apart(rng):
    fast, slow = optim.adam(0.1), optim.sgd(0.01, 0.9)
    inner = optim.partition([fast, slow], {"a": [0, 1], "b": 0, "c": 0})
    opt = optim.partition(
        {"x": inner, "y": slow, "frozen": None}, {"a": "x", "b": "y", "c": "frozen"}
    )
    params = {"a": [draw(rng, 2), draw(rng, 3)], "b": draw(rng, 4), "c": np.arange(2)}
    gradients = [lw.tree.map(lambda p: draw(rng, p.shape), params) for _ in range(3)]
    new, state = run(opt, params, gradients)
    for i, alone in enumerate([fast, slow, slow]):
        own = [lw.tree.leaves(tree)[i] for tree in (params, *gradients)]
        assert_array_equal(lw.tree.leaves(new)[i], run(alone, own[0], own[1:])[0])
    assert new["c"].tolist() == [0, 1]
    assert state.moments["mean"]["b"] is None and state.moments["momentum"]["b"].shape == (4,)


@pytest.mark.parametrize("transform", [lambda f: f, lw.jit], ids=["eager", "jit"])
def test_a_parameter_that_stays_does_not_share_numpys_memory(transform):
    params, opt = list(np.zeros((3, 2))), optim.partition([optim.sgd(1.0), None], [0, 0, 1])
    stepped, state = transform(opt.step)(params, [np.ones(2), None, np.ones(2)], opt.init(params))
    trainer = lw.amp.Trainer(lambda p: lw.sum(p[0] + p[2]), opt, "O0")
    singles = [x.view(np.float32) for x in params]
    trained = trainer.step(transform(trainer.init)(singles))[1].params
    for x in params:
        x += 5
    assert [x.tolist() for x in stepped] == [[-1, -1], [0, 0], [0, 0]]
    assert not lw.any(trained[2])
    again = transform(opt.step)(stepped, None, state)[0]
    assert np.shares_memory(again[2], stepped[2])  # what is ours already is not copied


def test_a_run_resumes_from_a_file_bit_for_bit(rng, tmp_path):
    opt = optim.partition([EVERY["adam"](0.1), EVERY["rowwise"](0.1)], [0, 1])
    params, gradients = (
        [lw.ones(3), lw.ones((9, 2))],
        [[draw(rng, 3), g] for g in sparse_gradients(rng, 9, 2, 3)],
    )
    half_way = run(opt, params, gradients[:2])
    lw.save(tmp_path / "run.safetensors", half_way)
    loaded, state = lw.load(tmp_path / "run.safetensors", like=half_way)
    assert_trees(
        assert_array_equal, opt.step(loaded, gradients[2], state), run(opt, params, gradients)
    )


# Transforms and devices


def trained(make, rate, table, indices):
    opt = make(rate)

    def step(carry, picked):
        table, state = carry
        dense = lw.concat([lw.sin(table[1:]), lw.zeros_like(table[:1])])
        table, state = opt.step(table, dense, state)
        return opt.step(table, lw.RowSparse(picked, lw.cos(table[picked])), state), None

    return lw.scan(step, (table, opt.init(table)), indices)[0][0]


@every
def test_training_under_jit_vmap_and_grad(rng, make):
    rates, tables = np.array([0.05, 0.02]), draw(rng, (2, 5, 3))
    indices = rng.integers(0, 4, (2, 4, 3))

    def loss(rate, table, indices):
        return lw.sum(trained(make, rate, table, indices) ** 2)

    values, (by_rate, by_table) = lw.jit(lw.vmap(lw.value_and_grad(loss, (0, 1))))(
        rates, tables, indices
    )
    direction, h = draw(rng, (5, 3)), 1e-7
    for i in range(2):
        ends = [float(loss(rates[i] + d, tables[i] + d * direction, indices[i])) for d in (h, -h)]
        assert float(values[i]) == pytest.approx(np.mean(ends), rel=1e-8)
        slope = float(by_rate[i] + lw.sum(by_table[i] * direction))
        assert slope == pytest.approx((ends[0] - ends[1]) / (2 * h), rel=1e-5)


def test_symbolic_sizes(rng):
    opt, rows, count = EVERY["rowwise"](0.1), lw.Dim("rows"), lw.Dim("count")

    def f(table, indices, values):
        g = lw.RowSparse(indices, values)
        return run(opt, table, [g, table])[0], lw.multi_tensor.l2norm([g, table])

    specs = [
        lw.Spec((rows, 3), lw.float64),
        lw.Spec((count,), lw.int64),
        lw.Spec((count, 3), lw.float64),
    ]
    compiled = lw.jit(f, specs=specs)
    for n, k in [(4, 9), (30, 0)]:
        arguments = draw(rng, (n, 3)), rng.integers(-n, n, k), draw(rng, (k, 3))
        assert_trees(assert_allclose, compiled(*arguments), f(*arguments), rtol=1e-14)


def test_a_plain_step_reads_its_rate_anew():
    rates = [1.0, 10.0]
    assert float(run(optim.sgd(lambda _: rates.pop()), 0.0, [1.0, 1.0])[0]) == -11


def test_on_a_device(rng, gpu):
    opt, params = optim.adam(0.1), [draw(rng, (9, 2), np.float32), draw(rng, (9, 2), np.float32)]
    gradients = [[params[0], lw.RowSparse(np.array([1, 8, 1]), params[1][:3])]] * 2
    moved = lw.tree.map(lambda x: lw.asarray(x, device=gpu), (params, gradients))
    got = run(opt, *moved)
    assert {x.device for x in lw.tree.leaves((got[0], got[1].moments))} == {gpu}
    assert_trees(assert_allclose, got, run(opt, params, gradients), rtol=1e-5)


# Errors

TABLE = np.ones((3, 2))


def stepping(g, params=TABLE, like=TABLE, rate=0.1, **options):
    return lambda: optim.adam(rate).step(params, g, optim.adam(rate).init(like), **options)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: optim.sgd(-1), ValueError, "the rate must be finite and at least 0"),
        (lambda: optim.sgd(np.ones(2)), ValueError, "the rate must be one real number"),
        (lambda: optim.sgd(0.1, nesterov=True), ValueError, "nesterov needs a momentum"),
        (lambda: optim.adam(0.1, (0.9, 1)), ValueError, "beta2 must be at least 0 and below 1"),
        (lambda: optim.rmsprop(0.1, eps=np.nan), ValueError, "eps must be finite"),
        (lambda: optim.rowwise_adagrad(0.1, half_life=np.inf), ValueError, "half_life must be"),
        (lambda: optim.sgd(0.1).init([TABLE, np.arange(2)]), TypeError, "parameter 1 is int64"),
        (lambda: optim.partition({"a": None}, "b").init(TABLE), ValueError, "'b' has no optimizer"),
        (lambda: optim.partition([0.1], 0), TypeError, "must name an optimizer"),
        (stepping(np.ones(2)), ValueError, r"shape \(3, 2\), which does not match .* \(2,\)"),
        (stepping(TABLE * 1j), TypeError, "its gradient is complex"),
        (stepping([TABLE]), ValueError, "same tree structure"),
        (stepping(TABLE, like=[TABLE]), ValueError, "same tree structure"),
        (stepping(TABLE, like=TABLE.T), ValueError, "make the state with this optimizer's init"),
        (stepping(lw.RowSparse([3], [[1.0, 1.0]])), IndexError, "index 3 is out of range"),
        (stepping(lw.RowSparse([0.0], [[1.0, 1.0]])), TypeError, "must be integers"),
        (stepping(lw.RowSparse([0, 1], [[1.0, 1.0]])), ValueError, "one row for each index"),
        (stepping(lw.RowSparse([0], [[1.0]])), ValueError, "rows of shape"),
        (stepping(lw.RowSparse([0], [1.0]), 1.0, 1.0), ValueError, "rows of shape"),
        (stepping(TABLE, skip=1), TypeError, "skip must be one bool"),
        (stepping(TABLE, rate=lambda _: TABLE), ValueError, "the rate must be one real number"),
        (stepping(TABLE, rate=lambda _: 1 / 0), ZeroDivisionError, "division"),
    ],
)
def test_errors(call, error, text):
    with pytest.raises(error, match=text):
        call()
