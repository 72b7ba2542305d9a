"""Every decomposition against NumPy, from 1 to 512 rows and from a batch of one up."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import lanewise as lw
from problems import check, make_inputs
from report import MISSED, Row, figure, print_table, standing

FUNCTIONS = "eigh eigvalsh svd svdvals eig eigvals qr cholesky solve inv slogdet"
DTYPES = ["float32", "float64", "complex64", "complex128"]
SIZES = [1, 2, 3, 4, 8, 12, 16, 17, 24, 32, 33, 48, 64, 96, 128, 256, 512]
# Single matrices come last: LAPACK's threads spin on after them, and would take a batch's core.
BATCHES = [2048, 128, 16, 4, 1]
MOST_WORK = 128 * 33**3  # the batch times n cubed, for a batch of more than one

FLOOR, TARGET = 0.6, 0.9
LARGEST_STEP = 2.0  # in our time from one size to the next, beyond what n cubed explains

ROUNDS_FOR_ALL, ROUNDS = 2, 10
NOISE = 2.0  # the factor by which a shared machine's speed varies
SAMPLE_SECONDS = 0.002
SLOW_SECONDS = 0.05  # a call this long evens out much of the noise itself
SETTLE_SECONDS = 0.2  # for the other library's threads to stop spinning

PLOT = Path(__file__).resolve().parents[1] / "build" / "size_sweep.png"


class Point(NamedTuple):
    dtype: str
    batch: int
    n: int

    def __str__(self) -> str:
        return f"{self.batch} of {self.n}×{self.n} {self.dtype}"


POINTS = [
    Point(dtype, batch, n)
    for batch, dtype, n in product(BATCHES, DTYPES, SIZES)
    if batch == 1 or batch * n**3 <= MOST_WORK
]
Figures = dict[Point, float]


def _fastest(call: Callable[[], object]) -> float:
    stamps = [time.perf_counter()]
    while stamps[-1] - stamps[0] < SAMPLE_SECONDS:
        call()
        stamps.append(time.perf_counter())
    return min(end - start for start, end in pairwise(stamps))


def _steps(times: Figures) -> Figures:
    return {
        after: times[after] / times[before] * (before.n / after.n) ** 3
        for before, after in pairwise(POINTS)
        if after.n > before.n
    }


def _in_doubt(theirs: Figures, ours: Figures) -> list[Point]:
    """The points whose verdict noise may have decided. Both libraries get more rounds on them."""
    doubtful = {
        point
        for point in POINTS
        if theirs[point] / ours[point] < TARGET * (NOISE if theirs[point] < SLOW_SECONDS else 1)
    }
    steps = _steps(ours)
    for before, after in pairwise(POINTS):
        if steps.get(after, 0) > LARGEST_STEP / NOISE and ours[after] < SLOW_SECONDS:
            doubtful |= {before, after}
    return [point for point in POINTS if point in doubtful]


def _measure(name: str) -> tuple[Figures, Figures]:
    """NumPy's times and ours. Each library takes all the points in a row, so pauses can be few."""
    calls: list[dict[Point, Callable[[], Any]]] = [{}, {}]
    for point in POINTS:
        inputs = make_inputs(name, point.batch, point.n, point.dtype)
        own = [lw.asarray(x, copy=True) for x in inputs]
        calls[0][point] = partial(getattr(np.linalg, name), *inputs)
        calls[1][point] = partial(getattr(lw.linalg, name), *own)
        check(name, inputs, calls[1][point]())

    times = dict.fromkeys(POINTS, float("inf")), dict.fromkeys(POINTS, float("inf"))
    for number in range(ROUNDS):
        points = POINTS if number < ROUNDS_FOR_ALL else _in_doubt(*times)
        for best, call in zip(times, calls, strict=True):
            time.sleep(SETTLE_SECONDS)
            for point in points:
                best[point] = min(best[point], _fastest(call[point]))
    return times


def _rows(all_ratios: dict[str, Figures]) -> Iterator[Row]:
    for name in FUNCTIONS.split():
        theirs, ours = _measure(name)
        ratios = all_ratios[name] = {point: theirs[point] / ours[point] for point in POINTS}
        steps = _steps(ours)
        worst, steepest = min(ratios, key=ratios.__getitem__), max(steps, key=steps.__getitem__)
        is_smooth = steps[steepest] <= LARGEST_STEP
        yield [
            name,
            figure(float(np.median([*ratios.values()]))),
            figure(ratios[worst]),
            str(worst),
            f"{sum(ratio < TARGET for ratio in ratios.values())} of {len(ratios)}",
            figure(steps[steepest]),
            str(steepest),
            standing(ratios[worst], FLOOR, TARGET) if is_smooth else MISSED,
        ]


def _plot(all_ratios: dict[str, Figures]) -> None:
    from matplotlib.figure import Figure

    page = Figure(figsize=(14, 2.2 * len(all_ratios)), layout="constrained")
    grid = page.subplots(len(all_ratios), len(DTYPES), sharex=True, sharey=True, squeeze=False)
    for row, (name, ratios) in zip(grid, all_ratios.items(), strict=True):
        for axes, dtype in zip(row, DTYPES, strict=True):
            for batch in BATCHES:
                line = [point for point in POINTS if point[:2] == (dtype, batch)]
                axes.plot([p.n for p in line], [ratios[p] for p in line], ".-", label=f"{batch}")
            axes.axhline(1, color="grey", linewidth=0.8)
            axes.axhline(FLOOR, color="grey", linewidth=0.8, linestyle="--")
            axes.set(title=f"{name}, {dtype}", xscale="log", yscale="log")
    grid[0, -1].legend(title="batch", fontsize="small", ncols=2)
    page.supxlabel("n")
    page.supylabel(f"NumPy's time over ours (dashed: {FLOOR})")
    PLOT.parent.mkdir(exist_ok=True)
    page.savefig(PLOT, dpi=80)


def run() -> bool:
    header = ["function", "median", "worst", "at", f"below {TARGET}", "largest step", "at"]
    all_ratios: dict[str, Figures] = {}
    title = "Sizes and batches: NumPy's time over ours"
    passed = print_table(title, [*header, "reached"], _rows(all_ratios))
    _plot(all_ratios)
    provider = lw._core.lapack_provider()
    print(f"\nOur LAPACK is {provider['file'] or 'missing'}. The plot is in {PLOT}.")
    return passed
