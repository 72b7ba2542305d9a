"""Arrays of more than 2^31 elements. Each has a few marks, some of them past that position."""

import os

import numpy as np
import pytest

import lanewise as lw

N = 2**31 + 4096
MARKS = {5: 1, 2**31 - 1: -3, 2**31 + 1: 7, N - 2: -9}
PLACES, VALUES = list(MARKS), list(MARKS.values())
ROW = 2**12


def needs_memory(gibibytes):
    has = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return pytest.mark.skipif(has < gibibytes * 2**30, reason=f"needs {gibibytes} GiB of memory")


pytestmark = needs_memory(8)
whole_pass = pytest.mark.thorough


@pytest.fixture(scope="module")
def x():
    """Pages that are never written take no memory."""
    elements = np.zeros(N, np.int8)
    elements[PLACES] = VALUES
    return lw.asarray(elements)


def marks_in(y):
    """NumPy looks at eight elements at a time."""
    flat = np.asarray(y).reshape(-1).view(np.int8)
    words = np.flatnonzero(flat[: flat.size // 8 * 8].view(np.int64))
    assert len(words) < 100
    near = [i for word in [*words, flat.size // 8] for i in range(8 * word, 8 * word + 8)]
    return {int(i): int(flat[i]) for i in near if i < flat.size and flat[i]}


def moved(where, value=lambda v: v):
    return {where(i): value(v) for i, v in MARKS.items()}


def test_views_and_gathers_reach_the_far_end(x):
    assert (x.size, len(x)) == (N, N)
    assert [int(x[i]) for i in PLACES] == [int(x[i - N]) for i in PLACES] == VALUES
    assert x[N - 3 :].tolist() == [0, -9, 0] and x[:: 2**31 + 1].tolist() == [0, 7]
    assert int(lw.flip(x)[1]) == -9 and int(lw.sum(x[2**31 :])) == -2
    assert lw.dynamic_slice(x, [lw.asarray(2**31)], [2]).tolist() == [0, 7]
    places = np.array(PLACES)
    for gather in (lw.take, lambda x, i: x[i - N], lw.jit(lw.vmap(lambda x, i: x[i], (None, 0)))):
        assert gather(x, places).tolist() == VALUES
    assert x[places.astype(np.uint32)].tolist() == VALUES
    assert x[np.int32([-2, 2**31 - 1])].tolist() == [-9, -3]
    table, (rows, columns) = x.reshape(-1, ROW), np.int32(divmod(places, ROW))
    assert table[rows, columns].tolist() == table.T[columns, rows].tolist() == VALUES
    assert lw.sum(table[rows], axis=1).tolist() == [1, -3, -2, -2]
    assert int(np.from_dlpack(x)[N - 2]) == -9
    with pytest.raises(IndexError, match=str(N)):
        x[np.array([N])]


def test_a_search_returns_positions_past_it():
    rising = np.zeros(N, np.int8)
    rising[N - 3 :] = [1, 2, 2]
    assert lw.searchsorted(rising, np.int8([1, 2, 3])).tolist() == [N - 3, N - 2, N]


@whole_pass
@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: lw.sum(x), -4),
        (lambda x: lw.min(x), -9),
        (lambda x: lw.argmax(x), 2**31 + 1),
        (lambda x: lw.argmin(x.reshape(-1, ROW)), N - 2),
        (lambda x: lw.count_nonzero(x), 4),
        (lambda x: lw.any(x == -9), True),
        (lambda x: lw.nonzero(x)[0], PLACES),
        (lambda x: lw.sum(x.reshape(-1, ROW), axis=1)[-2:], [-3, -2]),
        (lambda x: lw.min(x.reshape(-1, ROW), axis=0)[-2:], [-9, -3]),
        (lambda _: lw.sum(lw.broadcast_to(np.int8(1), (2**32 + 3,))), 2**32 + 3),
        (lambda _: lw.mean(lw.broadcast_to(np.float32(2), (N,))), 2),
        (lambda _: lw.vecdot(*[lw.broadcast_to(1.0, (N,))] * 2), N),
    ],
)
def test_reductions(x, f, expected):
    assert f(x).tolist() == expected


@whole_pass
@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: x + x, moved(int, lambda v: 2 * v)),
        (lambda x: -lw.flip(x), moved(lambda i: N - 1 - i, lambda v: -v)),
        (lw.jit(lambda x: lw.where(x < 0, x * x, x)), moved(int, lambda v: v * v if v < 0 else v)),
        (lw.jit(lw.vmap(lambda v: v * 3)), moved(int, lambda v: 3 * v)),
        (lambda x: lw.concat([x[:3], x]), moved(lambda i: i + 3)),
        (lambda x: lw.concat([x, x[:6]]), MARKS | {N + 5: 1}),
        (lambda x: lw.roll(x, 4), moved(lambda i: (i + 4) % N)),
        (lambda x: x.at[np.array([N - 1, N - 2])].add(2), MARKS | {N - 1: 2, N - 2: -7}),
        (lambda x: x.at[2**31 :].set(0), {5: 1, 2**31 - 1: -3}),
        (lambda x: x.reshape(-1, ROW)[lw.arange(N // ROW)], MARKS),
    ],
)
def test_results_as_large(x, f, expected):
    assert marks_in(f(x)) == expected


@whole_pass
@needs_memory(22)  # the totals are computed in int64
def test_running_totals(x):
    totals = lw.cumulative_sum(x, dtype=lw.int8)
    assert totals[np.array([4, 2**31 - 2, 2**31, 2**31 + 1, N - 1])].tolist() == [0, 1, -2, 5, -4]
