"""Whole functions under jit: the time of the fastest peer over ours.

A function is written once, for one item, and JAX, PyTorch and Lanewise each transform it in their
own way. NumPy, which has no transforms, gets a version that is batched by hand.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import lanewise as lw
from peers import OURS, PEERS, Library
from report import Row, figure, print_table, standing
from timing import best_times

Function = Callable[..., Any]
RNG = np.random.default_rng(0)


@dataclass(frozen=True)
class Case:
    name: str
    floor: float
    target: float
    inputs: Callable[[], list[Any]]
    transformed: Callable[[Any], Function]  # of a library's Tools
    by_hand: Callable[[Any], Function]  # of a namespace; the peers may take either


class Tools:
    """A library's namespace and transforms."""

    def __init__(self, library: Library) -> None:
        self.xp = library.namespace
        home: Any = lw
        if library.name == "JAX":
            import jax as home
        elif library.name == "PyTorch":
            from torch import func as home
        self.vmap, self.grad = home.vmap, home.grad


def random(*shape: int) -> Any:
    return RNG.standard_normal(shape, np.float32)


def kalman_inputs() -> list[Any]:
    count, identity = 25_000, np.eye(6, dtype=np.float32)
    root = random(count, 6, 6)
    model = [identity + random(6, 6) / 10, identity / 10, random(3, 6), identity[:3, :3]]
    return [random(count, 6, 1), root @ root.mT / 6 + identity, random(count, 3, 1), *model]


def kalman(xp: Any) -> Function:
    def step(x: Any, p: Any, z: Any, f: Any, q: Any, h: Any, r: Any) -> Any:
        x, p = f @ x, f @ p @ f.mT + q
        hp = h @ p
        gain = xp.linalg.solve(hp @ h.mT + r, hp).mT
        return x + gain @ (z - h @ x), p - gain @ hp

    return step


def normal(xp: Any) -> Function:
    def of_points(points: Any) -> Any:
        centred = points - xp.mean(points, axis=-2, keepdims=True)
        return xp.linalg.eigh(centred.mT @ centred)[1][..., 0]

    return of_points


def stretch_gradient(tools: Tools) -> Function:
    xp = tools.xp
    gradient: Function = tools.vmap(tools.grad(lambda a: xp.sum((xp.linalg.svdvals(a) - 1) ** 2)))
    return gradient


def stretch_gradient_by_hand(xp: Any) -> Function:
    def gradient(a: Any) -> Any:
        u, s, vh = xp.linalg.svd(a)
        return u * (2 * (s - 1))[:, None] @ vh

    return gradient


def activation(xp: Any) -> Function:
    sigmoid = getattr(xp, "sigmoid", lambda x: 1 / (1 + xp.exp(-x)))
    return lambda x: 1.5 * x * sigmoid(x) + xp.tanh(x)


def network_inputs() -> list[Any]:
    sizes = [(64, 128), (128, 128), (128, 10)]
    layers = [part for m, n in sizes for part in (random(m, n) / m**0.5, random(n) / 10)]
    return [random(256, 64), random(256, 10), *layers]


def network_loss(xp: Any) -> Function:
    def loss(weights: Any, x: Any, y: Any) -> Any:
        w1, b1, w2, b2, w3, b3 = weights
        return xp.sum((xp.tanh(xp.tanh(x @ w1 + b1) @ w2 + b2) @ w3 + b3 - y) ** 2)

    return loss


def network_gradient(tools: Tools, per_example: bool = False) -> Function:
    gradient = tools.grad(network_loss(tools.xp))
    if per_example:
        gradient = tools.vmap(gradient, (None, 0, 0))
    return lambda x, y, *weights: gradient(weights, x, y)


def backpropagation(xp: Any, per_example: bool = False) -> Function:
    def gradient(x: Any, y: Any, w1: Any, b1: Any, w2: Any, b2: Any, w3: Any, b3: Any) -> Any:
        h1 = xp.tanh(x @ w1 + b1)
        h2 = xp.tanh(h1 @ w2 + b2)
        d3 = 2 * (h2 @ w3 + b3 - y)
        d2 = d3 @ w3.T * (1 - h2 * h2)
        d1 = d2 @ w2.T * (1 - h1 * h1)
        pairs = [(x, d1), (h1, d2), (h2, d3)]
        if per_example:
            return [g for h, d in pairs for g in (h[:, :, None] * d[:, None], d)]
        return [g for h, d in pairs for g in (h.T @ d, xp.sum(d, axis=0))]

    return gradient


CASES = [
    Case(
        "Kalman step, 25,000 filters",
        4,
        10,
        kalman_inputs,
        lambda tools: tools.vmap(kalman(tools.xp), (0, 0, 0, None, None, None, None)),
        kalman,
    ),
    Case(
        "surface normal, 20,000 of 16 points",
        10,
        25,
        lambda: [random(20_000, 16, 3) * np.float32([4, 2, 0.5])],
        lambda tools: tools.vmap(normal(tools.xp)),
        normal,
    ),
    Case(
        "gradient through svd, 100,000 of 3×3",
        12,
        30,
        lambda: [random(100_000, 3, 3) / 4 + np.eye(3, dtype=np.float32)],
        stretch_gradient,
        stretch_gradient_by_hand,
    ),
    Case(
        "1.5·x·sigmoid(x) + tanh(x), 16 million",
        1,
        1.5,
        lambda: [random(16_000_000)],
        lambda tools: activation(tools.xp),
        activation,
    ),
    Case("gradient of a tanh network", 0.8, 1.2, network_inputs, network_gradient, backpropagation),
    Case(
        "its per-example gradients",
        1,
        2,
        network_inputs,
        lambda tools: network_gradient(tools, per_example=True),
        lambda xp: backpropagation(xp, per_example=True),
    ),
]


def _check(case: Case, inputs: list[Any], ours: Any) -> None:
    wanted = case.by_hand(np)(*(x.astype(np.float64) for x in inputs))
    for got, truth in zip(lw.tree.leaves(ours), lw.tree.leaves(wanted), strict=True):
        got = np.asarray(got)
        if case.by_hand is normal:  # whose sign NumPy leaves open
            truth = truth * np.sign(np.sum(got * truth, axis=-1, keepdims=True))
        if not abs(got - truth).max() < 1e-4 * abs(truth).max():
            raise SystemExit(f"{case.name} is wrong by {abs(got - truth).max()}")


def _measure(case: Case) -> Row:
    inputs = case.inputs()
    calls = {"ours": OURS.prepare(lambda _: lw.jit(case.transformed(Tools(OURS))), *inputs)}
    for peer in PEERS:
        calls[f"{peer.name} by hand"] = peer.prepare(case.by_hand, *inputs)
        if peer.namespace is not np and case.by_hand is not activation:
            work = case.transformed(Tools(peer))
            calls[peer.name] = peer.prepare(lambda _, work=work: work, *inputs)
    _check(case, inputs, calls["ours"]())
    times = best_times(calls)
    ours = times.pop("ours")
    fastest = min(times, key=times.__getitem__)
    ratio = times[fastest] / ours
    return [
        case.name,
        fastest,
        figure(times[fastest] * 1e6),
        figure(ours * 1e6),
        figure(ratio),
        str(case.floor),
        str(case.target),
        standing(ratio, case.floor, case.target),
    ]


def _rows() -> Iterator[Row]:
    return map(_measure, CASES)


def run() -> bool:
    header = ["work", "fastest peer", "its time", "Lanewise", "ratio", "floor", "target", "reached"]
    return print_table("Whole functions in float32, in µs", header, _rows())
