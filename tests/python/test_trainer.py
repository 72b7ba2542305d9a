"""Loss scaling, master weights and the Trainer, in one process."""

import numpy as np
import pytest

import lanewise as lw
from lanewise.amp import LossScale, Trainer

LEVELS = ["O0", "O1", "O2", "O3"]
F16, BF16, F32 = lw.float16, lw.bfloat16, lw.float32


def bits(tree):
    return [(x.dtype, np.asarray(x.astype(lw.float64)).tobytes()) for x in lw.tree.leaves(tree)]


def assert_close(found, expected, tolerance):
    for a, b in zip(lw.tree.leaves(found), lw.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(lw.astype(a, F32), b, rtol=0, atol=tolerance)


def progress(state):
    """What a skipped step must leave."""
    return bits((state.params, state.masters, state.model_state, state.optimizer))


def squared_error(params, x, y):
    return lw.mean((x @ params["w"] + params["b"] - y).astype(F32) ** 2)


def slopes(params, x, y):
    error = 2 * (x @ params["w"] + params["b"] - y) / y.size
    return {"w": x.T @ error, "b": error.sum(0)}


def with_a_running_mean(params, seen, x, y):
    after = {"mean": 0.9 * seen["mean"] + 0.1 * lw.mean(x, axis=0), "count": seen["count"] + 1}
    return squared_error(params, x, y), after


SEEN = {"mean": np.zeros(4, np.float32), "count": 0}


@pytest.fixture
def params(rng):
    return {"w": rng.normal(0, 0.3, (4, 3)), "b": rng.normal(0, 0.3, 3)}


@pytest.fixture
def batch(rng):
    return lambda n=8: tuple(rng.normal(0, 0.3, (n, k)).astype(np.float32) for k in (4, 3))


def spoilt(batch):
    x, y = batch
    return x, y + np.inf


def run(trainer, state, batches):
    for each in batches:
        _, state = trainer.step(state, *each)
    return state


# The loss scale


def scales(rule, outcomes):
    def step(state, finite):
        state = rule.update(state, finite)
        return state, state.scale

    return lw.scan(step, rule.init(), np.array(outcomes, bool))[1].tolist()


def test_the_default_scale():
    assert LossScale().init().scale.item() == 2**16
    assert scales(LossScale(), [False] * 15) == [2.0**k for k in range(15, 0, -1)]
    found = scales(LossScale(), [True] * 1999 + [False] + [True] * 4000)
    assert found == [2**16] * 1999 + [2**15] * 2000 + [2**16] * 2000 + [2**17]
    assert scales(LossScale(2**23, growth_interval=1), [True] * 3) == [2**24] * 3
    assert scales(LossScale(2), [False, True]) == [1, 1]


def test_every_figure_can_be_set():
    rule = LossScale(
        16, minimum=3, maximum=100, growth_factor=3, backoff_factor=0.25, growth_interval=2
    )
    found = scales(rule, [1, 1, 1, 1, 0, 1, 0, 0, 1, 1])
    assert found == [16, 48, 48, 100, 25, 25, 6.25, 3, 3, 9]


def test_a_nan_loss_takes_the_scale_to_its_floor_and_warns_once(params, batch):
    trainer = Trainer(lambda *args: squared_error(*args) + lw.nan, lw.optim.adam(0.1), "O2")
    first = trainer.init(params)
    with pytest.warns(RuntimeWarning, match="loss scale is at its floor of 1,") as caught:
        last = run(trainer, first, [batch()] * 200)
    assert [warning.filename for warning in caught] == [__file__]
    assert progress(last) == progress(first)
    assert (last.loss_scale.item(), last.skipped.item()) == (1, 200)


def test_a_fixed_scale_warns_at_the_second_bad_step_in_a_row(params, batch):
    trainer = Trainer(squared_error, lw.optim.sgd(0.1), "O2", loss_scale=128)
    state = run(trainer, trainer.init(params), [spoilt(batch()), batch(), spoilt(batch())])
    with pytest.warns(RuntimeWarning, match="loss scale is fixed at 128"):
        state = run(trainer, state, [spoilt(batch())])
    assert (state.loss_scale.item(), state.skipped.item()) == (128, 3)


def test_the_scale_saves_a_gradient_that_would_underflow():
    def moved(**options):
        trainer = Trainer(lambda w: w.astype(F32) * 2**-30, lw.optim.sgd(2.0**28), "O2", **options)
        return trainer.step(trainer.init(1.0))[1].masters.item()

    assert (moved(), moved(loss_scale=1)) == (0.75, 1)


def test_a_float16_loss_cannot_bear_the_first_scale(params, batch):
    trainer = Trainer(lambda *args: squared_error(*args).astype(F16), lw.optim.sgd(0.1), "O2")
    state = run(trainer, trainer.init(params), [batch()] * 3)
    assert (state.loss_scale.item(), state.skipped.item()) == (2**15, 1)


# The levels


@pytest.mark.parametrize(
    ("level", "dtype", "seen", "scale"),
    [
        ("O0", F16, (F32, F32, F32), 1),
        ("O1", F16, (F32, F32, F32), 2**16),
        ("O2", F16, (F16, F32, F16), 2**16),
        ("O3", F16, (F16, F32, F16), 1),
        ("O1", BF16, (F32, F32, F32), 1),
        ("O2", BF16, (BF16, F32, BF16), 1),
    ],
)
def test_what_each_level_keeps(params, batch, level, dtype, seen, scale):
    def loss(params, x, y, labels, factor):
        assert (params["w"].dtype, params["b"].dtype, x.dtype) == seen
        assert labels.dtype == lw.int64 and (x * factor).dtype == x.dtype
        return squared_error(params, x, y)

    trainer = Trainer(loss, lw.optim.adam(0.1), level, dtype, keep_float32={"w": False, "b": True})
    first = trainer.init(params)
    value, state = trainer.step(first, *batch(), np.arange(8), 0.5)
    assert value.dtype == F32 and state.loss_scale.item() == scale and state.skipped.item() == 0
    assert (state.params["w"].dtype, state.params["b"].dtype) == seen[:2]
    assert [x.dtype for x in lw.tree.leaves(state.masters)] == [F32, F32] * (level == "O2")
    assert lw.tree.flatten(state)[1] == lw.tree.flatten(first)[1]


@pytest.mark.parametrize("given", [np.float32, np.float64])
@pytest.mark.parametrize(("level", "expected"), [("O0", 1 + 2**-12), ("O1", 1)])
def test_o1_runs_its_products_in_half_precision(level, expected, given):
    trainer = Trainer(lambda w, x: lw.sum(x @ w), lw.optim.sgd(0.1), level, loss_scale=1)
    value, _ = trainer.step(trainer.init(np.ones((1, 1))), np.full((1, 1), 1 + 2**-12, given))
    assert value.item() == expected


def test_small_updates_need_a_master():
    def after_ten_updates(level):
        trainer = Trainer(lambda w: w.astype(F32) * 0.125, lw.optim.sgd(8e-4), level)
        return run(trainer, trainer.init(1.0), [()] * 10)

    assert after_ten_updates("O3").params.item() == 1
    state = after_ten_updates("O2")
    assert state.masters.item() == pytest.approx(0.999, abs=3e-7)
    assert state.params.item() == np.float16(0.999)


@pytest.mark.parametrize(
    ("level", "dtype", "tolerance"),
    [
        ("O0", F16, 1e-6),
        ("O1", F16, 3e-4),
        ("O2", F16, 3e-4),
        ("O3", F16, 2e-3),
        ("O2", BF16, 3e-3),
    ],
)
@pytest.mark.parametrize("clip_norm", [None, 0.05, 100])
def test_it_follows_nesterovs_method(params, batch, level, dtype, tolerance, clip_norm):
    optimizer = lw.optim.sgd(0.1, momentum=0.9, nesterov=True)
    trainer = Trainer(squared_error, optimizer, level, dtype, clip_norm=clip_norm)
    state, velocity = trainer.init(params), {"w": 0, "b": 0}
    for x, y in [batch() for _ in range(10)]:
        value, state = trainer.step(state, x, y)
        expected = np.mean((x @ params["w"] + params["b"] - y) ** 2)
        assert value.item() == pytest.approx(expected, abs=tolerance)
        g = slopes(params, x, y)
        norm = np.sqrt(sum(np.sum(part**2) for part in g.values()))
        assert 0.05 < norm < 100
        for name in g:
            g[name] *= min(1, (clip_norm or np.inf) / (norm + 1e-6))
            velocity[name] = 0.9 * velocity[name] + g[name]
            params[name] = params[name] - 0.1 * (g[name] + 0.9 * velocity[name])
    assert_close(state.masters or state.params, params, tolerance)


# Skipping


@pytest.mark.parametrize("clip_norm", [None, 1])
@pytest.mark.parametrize("level", LEVELS)
def test_an_overflow_skips_exactly_one_step(params, batch, level, clip_norm):
    """Only the gradient overflows: the root of 0 is finite, and its slope is not."""

    def loss(params, seen, x, y, offset):
        value, seen = with_a_running_mean(params, seen, x, y)
        b = params["b"][0].astype(F32)
        return value + 0 * lw.sqrt(b - lw.stop_gradient(b) + offset), seen

    trainer = Trainer(loss, lw.optim.adam(0.01), level, clip_norm=clip_norm)
    good = [(*batch(), 1.0) for _ in range(4)]
    before = run(trainer, trainer.init(params, SEEN), good[:2])
    value, after = trainer.step(before, *batch(), 0.0)
    assert lw.isfinite(value) and progress(after) == progress(before)
    assert after.loss_scale.item() == max(before.loss_scale.item() / 2, 1)

    last, unbroken = run(trainer, after, good[2:]), run(trainer, before, good[2:])
    assert (last.skipped.item(), last.optimizer.step.item()) == (1, 4)
    assert last.model_state["count"].item() == 4
    assert_close(last.params, lw.tree.map(lambda x: x.astype(F32), unbroken.params), 1e-6)


# Accumulating


@pytest.mark.parametrize(("level", "tolerance"), [("O0", 1e-6), ("O2", 1e-4)])
def test_accumulating_is_a_step_on_the_joined_batch(params, batch, level, tolerance):
    trainer = Trainer(squared_error, lw.optim.sgd(0.1), level, accumulate=3)
    state = trainer.init(params)
    for update in 1, 2:
        parts = [batch(5), batch(0), batch(9)]
        assert progress(run(trainer, state, parts[:2])) == progress(state)
        state = run(trainer, state, parts)
        g = slopes(params, *map(np.concatenate, zip(*parts, strict=True)))
        params = {name: params[name] - 0.1 * g[name] for name in g}
        assert_close(state.masters or state.params, params, tolerance)
        assert state.optimizer.step.item() == update


def test_an_overflow_in_one_batch_skips_the_whole_update(params, batch):
    trainer = Trainer(with_a_running_mean, lw.optim.adam(0.01), "O2", accumulate=2)
    before = run(trainer, trainer.init(params, SEEN), [batch(), batch()])
    after = run(trainer, before, [spoilt(batch()), batch()])
    assert progress(after) == progress(before)
    assert (after.loss_scale.item(), after.skipped.item()) == (2**15, 1)
    last = run(trainer, after, [batch(), batch()])
    assert (last.optimizer.step.item(), last.model_state["count"].item()) == (2, 4)


# The state is a tree


@pytest.mark.parametrize(
    ("level", "dtype", "accumulate", "name"),
    [("O2", F16, 1, "a.npz"), ("O2", BF16, 2, "a.safetensors"), ("O1", F16, 3, "a.safetensors")],
)
def test_a_resumed_run_is_the_unbroken_one(params, batch, tmp_path, level, dtype, accumulate, name):
    def new_trainer():
        optimizer = lw.optim.adamw(lw.schedules.cosine(0.01, steps=20))
        options = {"loss_scale": LossScale(256, growth_interval=3), "accumulate": accumulate}
        return Trainer(with_a_running_mean, optimizer, level, dtype, clip_norm=0.2, **options)

    batches = [spoilt(batch()) if i in (1, 12) else batch() for i in range(24)]
    first, second = new_trainer(), new_trainer()
    lw.save(tmp_path / name, run(first, first.init(params, SEEN), batches[:7]))
    resumed = run(second, lw.load(tmp_path / name, like=second.init(params, SEEN)), batches[7:])
    assert bits(resumed) == bits(run(first, first.init(params, SEEN), batches))
    assert resumed.skipped.item() == 2


def test_steps_run_inside_transforms(params, batch):
    trainer = Trainer(squared_error, lw.optim.adam(0.01), "O2", accumulate=2)
    batches = [batch(), batch(), spoilt(batch()), batch()]
    x, y = map(np.stack, zip(*batches, strict=True))

    def train(x, y):
        return lw.scan(lambda s, b: trainer.step(s, *b)[::-1], trainer.init(params), (x, y))[0]

    assert bits(lw.jit(train)(x, y)) == bits(run(trainer, trainer.init(params), batches))
    with_and_without = lw.vmap(train, (None, 0))(x, np.stack([y, np.zeros_like(y)]))
    assert with_and_without.skipped.tolist() == [1, 0]


def test_a_symbolic_batch_size(params, batch):
    trainer = Trainer(squared_error, lw.optim.sgd(0.1), "O1", accumulate=3)
    state = first = trainer.init(params)
    rows = lw.Dim("rows", min=0)
    specs = [lw.tree.map(lambda x: lw.Spec(x.shape, x.dtype), state)]
    step = lw.jit(trainer.step, specs=specs + [lw.Spec((rows, k), F32) for k in (4, 3)])
    batches = [batch(3), batch(0), batch(6)]
    for each in batches:
        _, state = step(state, *each)
    assert_close(state.params, run(trainer, first, batches).params, 1e-7)
    assert state.optimizer.step.item() == 1


def test_the_state_can_be_donated(params, batch):
    """Some of its leaves are one array, and some take no memory."""
    options = {"keep_float32": {"w": False, "b": True}, "accumulate": 2}
    trainer = Trainer(with_a_running_mean, lw.optim.adam(0.01), "O2", **options)
    step, state = lw.jit(trainer.step, donate_argnums=0), trainer.init(params, SEEN)
    batches = [batch(), batch(), batch(), spoilt(batch()), batch(), batch()]
    for each in batches:
        _, state = step(state, *each)
    assert bits(state) == bits(run(trainer, trainer.init(params, SEEN), batches))


def test_init_copies_the_callers_arrays():
    weights = np.ones(3, np.float32)
    state = Trainer(lw.sum, lw.optim.sgd(0.1), "O0").init(weights)
    weights[:] = 5
    assert state.params.tolist() == [1, 1, 1]


def test_unscaling_the_update_and_the_half_copy_are_one_region():
    trainer = Trainer(lambda w, x: lw.sum((x @ w).astype(F32)), lw.optim.adam(0.1), "O2")
    state, x = trainer.init(np.ones((300, 200))), np.ones((8, 300), np.float32)
    text = str(lw.jit(trainer.step).explain(state, x))
    writers = [line.split(" = ")[0] for line in text.splitlines() if " = region" in line]
    counts = [(w.count("float32(300, 200)"), w.count("float16(300, 200)")) for w in writers]
    assert (3, 1) in counts, text  # the master and two moments, and the copy
    assert sum(single for single, _ in counts) <= 5, text  # and the product's operand and result


def test_on_a_device(params, batch, gpu):
    trainer = Trainer(squared_error, lw.optim.sgd(0.1, momentum=0.9), "O2", loss_scale=LossScale(2))
    batches = [batch(), spoilt(batch()), batch()]
    state = trainer.init(lw.tree.map(lambda x: lw.asarray(x, dtype=F32, device=gpu), params))
    assert {x.device for x in lw.tree.leaves(state)} == {gpu}
    state = run(trainer, state, batches)
    assert {x.device for x in lw.tree.leaves(state)} == {gpu} and state.skipped.item() == 1
    found = lw.tree.map(lambda x: x.to_device("cpu"), state.masters)
    assert_close(found, run(trainer, trainer.init(params), batches).masters, 1e-4)
    with pytest.warns(RuntimeWarning, match="floor"):
        run(trainer, state, batches[1:2]).skipped.block_until_ready()


# Mistakes


def trainer_of(loss=lw.sum, **options):
    return Trainer(loss, lw.optim.sgd(0.1), **options)


def first_step(loss, *model):
    trainer = trainer_of(loss)
    return trainer.step(trainer.init(np.ones(2), *model))


@pytest.mark.parametrize(
    ("mistake", "error", "text"),
    [
        (lambda: LossScale(0.5), ValueError, "0.5, is not between the minimum, 1,"),
        (lambda: LossScale(minimum=0), ValueError, "must be positive"),
        (lambda: LossScale(growth_factor=0.5), ValueError, "growth_factor"),
        (lambda: LossScale(backoff_factor=lw.nan), ValueError, "backoff_factor"),
        (lambda: LossScale(growth_interval=0), ValueError, "growth_interval"),
        (lambda: LossScale().update(LossScale().init(), 1.0), TypeError, "finite must be"),
        (lambda: trainer_of(level="02"), ValueError, "the letter O"),
        (lambda: trainer_of(dtype=lw.float64), TypeError, "not float64"),
        (lambda: trainer_of(loss_scale=-1), ValueError, "must be positive"),
        (lambda: trainer_of(loss_scale="large"), TypeError, "a LossScale, a number or None"),
        (lambda: trainer_of(clip_norm=0), ValueError, "clip_norm"),
        (lambda: trainer_of(clip_norm=-1), ValueError, "clip_norm"),
        (lambda: trainer_of(accumulate=0), ValueError, "accumulate"),
        (lambda: Trainer(lw.sum, lw.optim.adam), TypeError, "needs an optimizer"),
        (lambda: trainer_of().init({}), ValueError, "no parameters"),
        (lambda: trainer_of().init([1.0, 2]), TypeError, "parameter 1 is int64"),
        (lambda: trainer_of(keep_float32=[True]).init([1.0, 2.0]), ValueError, "keep_float32"),
        (lambda: trainer_of(keep_float32="b").init(1.0), TypeError, "must hold booleans"),
        (lambda: trainer_of().step({"params": 1.0}), TypeError, "like=state"),
        (lambda: trainer_of().step(trainer_of(level="O2").init(1.0)), ValueError, "6 arrays"),
        (lambda: trainer_of().step(trainer_of(level="O3").init(1.0)), TypeError, "is float16"),
        (lambda: first_step(lambda w: w), ValueError, "must be a real floating-point scalar"),
        (lambda: first_step(lambda w: (w[0], w[1])), ValueError, "returns 2 arrays"),
        (lambda: first_step(lambda w, m: w[0], 0.0), TypeError, r"\(loss, model_state\)"),
        (lambda: first_step(lambda w, m: (w[0], [m]), 0.0), ValueError, "same tree structure"),
        (lambda: first_step(lambda w, m: (w[0], w), 0.0), ValueError, "model state goes in as"),
    ],
)
def test_mistakes_are_named(mistake, error, text):
    with pytest.raises(error, match=text):
        mistake()
