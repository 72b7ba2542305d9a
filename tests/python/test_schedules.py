import numpy as np
import pytest
from numpy.testing import assert_allclose

import lanewise as lw
from lanewise import schedules

T = np.arange(100)


@pytest.mark.parametrize(
    ("ours", "name", "options"),
    [
        (schedules.step(0.5, 7, 0.3), "StepLR", {"step_size": 7, "gamma": 0.3}),
        (schedules.exponential(0.5, 0.9), "ExponentialLR", {"gamma": 0.9}),
        (schedules.polynomial(0.5, 60, 2), "PolynomialLR", {"total_iters": 60, "power": 2}),
        (
            schedules.linear_warmup(0.5, 9, start=0.1),
            "LinearLR",
            {"start_factor": 0.2, "total_iters": 9},
        ),
        (schedules.cosine(0.5, 100, end=0.1), "CosineAnnealingLR", {"T_max": 100, "eta_min": 0.1}),
        (schedules.cosine(0.5, 7, restarts=True), "CosineAnnealingWarmRestarts", {"T_0": 7}),
        (
            schedules.cosine(0.5, 2, restarts=True, growth=3),
            "CosineAnnealingWarmRestarts",
            {"T_0": 2, "T_mult": 3},
        ),
        (
            schedules.cyclical(0.5, 2, 4, 9, decay=0.5),
            "CyclicLR",
            {
                "base_lr": 0.5,
                "max_lr": 2,
                "step_size_up": 4,
                "step_size_down": 9,
                "mode": "triangular2",
            },
        ),
    ],
)
def test_schedules_follow_pytorch(torch, ours, name, options):
    opt = torch.optim.SGD([torch.zeros(1)], lr=0.5)
    scheduler, wanted = getattr(torch.optim.lr_scheduler, name)(opt, **options), []
    for _ in T:
        wanted.append(scheduler.get_last_lr()[0])
        opt.step()
        scheduler.step()
    assert_allclose(ours(T), wanted, rtol=1e-11)


@pytest.mark.parametrize(
    ("ours", "wanted"),
    [
        (schedules.constant(2), np.full(100, 2.0)),
        (schedules.inverse(2, 0.1, 0.75), 2 / (1 + 0.1 * T) ** 0.75),
        (schedules.polynomial(2, 10, 0.5, end=1), 1 + np.sqrt(np.maximum(1 - T / 10, 0))),
        (schedules.cosine(2, 10), 1 + np.cos(np.pi * np.minimum(T, 10) / 10)),
        (schedules.cyclical(1, 3, 2), np.tile([1, 2, 3, 2], 25)),
        (
            schedules.join([schedules.linear_warmup(1, 10), 3.0, lambda t: 1 / (t + 1)], [10, 30]),
            np.concatenate([T[:10] / 10, np.full(20, 3), 1 / (T[:70] + 1)]),
        ),
    ],
)
def test_closed_forms_also_when_traced(ours, wanted):
    assert_allclose(lw.jit(lw.vmap(ours))(T), wanted, rtol=1e-14, atol=1e-15)
    assert float(ours(41)) == pytest.approx(wanted[41], rel=1e-14, abs=1e-15)


def test_every_restart_is_on_time():
    for growth, count in [(2, 40), (3, 25), (10, 12)]:
        starts = 7 * (growth ** np.arange(1, count) - 1) // (growth - 1)
        schedule = schedules.cosine(1, 7, restarts=True, growth=growth)
        assert_allclose(schedule(starts), 1)
        assert lw.all(schedule(starts - 1) < 0.1)


def test_the_rate_may_be_traced():
    assert float(lw.grad(lambda rate: schedules.step(rate, 2, 0.5)(5))(3.0)) == 0.25


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: schedules.step(1, 0), "steps must be finite and at least 1"),
        (lambda: schedules.cyclical(1, 2, 3, 0), "steps must be finite and at least 1"),
        (lambda: schedules.exponential(1, -1), "decay must be finite and at least 0"),
        (lambda: schedules.cosine(1, 5, end=np.nan), "a rate cannot be nan"),
        (lambda: schedules.cosine(1, 5, growth=2), "restarts=True"),
        (lambda: schedules.join([1, 2], []), "one boundary between each two"),
        (lambda: schedules.join([1, 2, 3], [5, 4]), "must rise"),
    ],
)
def test_errors(call, text):
    with pytest.raises(ValueError, match=text):
        call()
