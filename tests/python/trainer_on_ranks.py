"""What test_trainer_on_ranks.py runs on two ranks. Each also does what one process would."""

import runpy
import sys
from pathlib import Path

import numpy as np

import lanewise as lw

lw.dist.init()
RANK = lw.dist.rank()
assert lw.dist.size() == 2


def new_trainer(level, distributed, **options):
    def loss(params, running, x, y):
        h = x @ params["w"]
        h, running = lw.nn.batch_norm(
            h, params["scale"], params["bias"], running, training=True, sync=distributed
        )
        return lw.mean((lw.tanh(h) - y).astype(lw.float32) ** 2), running

    optimizer = lw.optim.sgd(0.1, momentum=0.9, nesterov=True)
    scale = lw.amp.LossScale(256)
    return lw.amp.Trainer(
        loss, optimizer, level, loss_scale=scale, distributed=distributed, **options
    )


def model(seed):
    rng = np.random.default_rng(seed)
    params = {"w": rng.normal(size=(4, 3)), "scale": rng.normal(size=3), "bias": rng.normal(size=3)}
    return params, tuple(rng.uniform(1, 2, (2, 3)).astype(np.float32))


def batch(seed):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(10, k)).astype(np.float32) for k in (4, 3)]


def share(arrays, cut):
    return [np.split(x, [cut])[RANK] for x in arrays]


def require_agreement(state):
    for x in lw.tree.leaves((state.params, state.masters, state.optimizer, state.loss_scale)):
        assert lw.all(x == lw.dist.broadcast(x, root=0))


def match_one_process(level, tolerance, **options):
    together, alone = new_trainer(level, True, **options), new_trainer(level, False, **options)
    state, expected = together.init(*model(RANK)), alone.init(*model(0))
    for step, cut in enumerate([3, 7, 0, 3, 10, 7]):
        loss, state = together.step(state, *share(batch(step), cut))
        expected_loss, expected = alone.step(expected, *batch(step))
        np.testing.assert_allclose(loss, expected_loss, rtol=0, atol=tolerance)
    for a, b in zip(lw.tree.leaves(state), lw.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=tolerance)
    assert state.optimizer.step.item() == 6 // options.get("accumulate", 1)
    require_agreement(state)


def skip_together():
    """Only rank 1's gradient overflows, and its loss does not."""
    trainer = lw.amp.Trainer(
        lambda w, x: lw.mean(x.astype(lw.float32) * w), lw.optim.sgd(1), "O2", distributed=True
    )
    _, state = trainer.step(trainer.init(1.0), np.full(2, [0.25, 4][RANK]))
    assert (state.masters.item(), state.skipped.item(), state.loss_scale.item()) == (1, 1, 2**15)
    _, state = trainer.step(state, np.full(2, [0.25, 0.5][RANK]))
    assert (state.masters.item(), state.skipped.item()) == (0.625, 1)


match_one_process("O0", 2e-6, clip_norm=0.5)
match_one_process("O0", 2e-6, accumulate=2)
match_one_process("O2", 2e-3, keep_float32={"w": False, "scale": True, "bias": True})
skip_together()
print(f"rank {RANK} matches one process\n", end="", flush=True)

# In the same job, since starting one costs more than the training does.
sys.argv = ["digits.py"]
runpy.run_path(str(Path(__file__).parents[2] / "examples" / "digits.py"), run_name="__main__")
