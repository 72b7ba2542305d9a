"""Transformed functions, optimizers and trainers can be sent to other processes."""

import copy
import functools
import importlib
import pickle

import numpy as np
import pytest

import lanewise as lw
from lanewise import optim, schedules

X = np.array([1.0, 2.0])


def sent(x):
    return pickle.loads(pickle.dumps(x))


def cubed(x, power=3):
    return lw.sum(x**power)


@lw.jit
@lw.vmap
def decorated(x):
    return x + 1


@lw.custom_jvp
def decorated_with_a_rule(x):
    return x


def twice_as_steep(primals, tangents):
    return cubed(*primals), 2 * lw.sum(tangents[0])


def forward(x, power):
    return cubed(x, power), None


def backward(_, cotangent):
    return 5 * cotangent * lw.ones(2), None


@pytest.mark.parametrize(
    ("f", "wanted"),
    [
        (lw.jit(cubed), 9),
        (lw.jit(cubed, specs=[lw.Spec((lw.Dim("n"),), lw.float64)]), 9),
        (functools.partial(lw.jit(cubed, static_argnames="power"), power=2), 5),
        (lw.jit(lw.vmap(lw.grad(cubed), chunk_size=1)), [3, 12]),
        (lw.hessian(lw.checkpoint(cubed)), [[6, 0], [0, 12]]),
        (lw.amp.autocast(cubed), 9),
        (lw.dist.vmap(cubed), [1, 8]),
    ],
)
def test_a_transformed_function(f, wanted):
    assert f(X).tolist() == sent(f)(X).tolist() == copy.deepcopy(f)(X).tolist() == wanted


def test_make_graph():
    assert sent(lw.make_graph(lw.sin))(X).ops == ["sin"]


def test_a_decorated_function_goes_by_its_name():
    assert sent(decorated) is decorated and sent(decorated_with_a_rule) is decorated_with_a_rule


def test_custom_rules():
    f, g = lw.custom_jvp(cubed), lw.custom_vjp(cubed)
    f.defjvp(twice_as_steep)
    g.defvjp(forward, backward)
    assert lw.grad(sent(f))(X).tolist() == [2, 2] and lw.grad(sent(g))(X).tolist() == [5, 5]


@pytest.mark.parametrize("host", ["torch", "jax"])
def test_a_wrapped_function(host, peer):
    peer(host)
    wrap = importlib.import_module(f"lanewise.{host}").wrap
    for f in cubed, lw.jit(cubed), functools.partial(cubed, power=3):
        assert float(sent(wrap(f))(X)) == 9


def halving(t):
    return 0.5**t


@pytest.mark.parametrize("library", ["lanewise", "numpy", "torch"])
def test_a_schedule_and_its_pickle_keep_the_rate_that_was_given(library, peer):
    rate = peer(library).asarray(4.0)
    joined = schedules.join([schedules.linear_warmup(rate, 2), rate, halving], [2, 3])
    rate += 1
    for f in joined, sent(joined):
        assert f(np.arange(5)).tolist() == [0, 2, 4, 1, 0.5]


@pytest.mark.parametrize("rate", [0.5, schedules.cosine(0.5, 3), halving])
def test_optimizers_and_trainers(rate):
    names = "sgd adam adamw radam rmsprop adagrad rowwise_adagrad".split()  # noqa: SIM905
    members = [getattr(optim, name)(rate, weight_decay=0.1) for name in names]
    members += [optim.ftrl(rate, l1=0.1), None]
    opt, params = optim.partition(members, list(range(len(members)))), [X] * len(members)
    trainer = lw.amp.Trainer(total, opt, "O2", loss_scale=4, clip_norm=10)

    def run(opt, trainer):
        stepped = opt.step(params, params, opt.init(params))
        return [x.tolist() for x in lw.tree.leaves((stepped, trainer.step(trainer.init(params))))]

    assert run(opt, trainer) == run(sent(opt), sent(trainer))


def total(params):
    return sum(map(cubed, params))
