"""The arithmetic of symbolic sizes."""

import itertools
import operator
import pickle
import random

import numpy as np
import pytest

import lanewise as lw

a, b, c = lw.Dim("a"), lw.Dim("b"), lw.Dim("c")
small = lw.Dim("small", min=1, max=8)


def same(x, y):
    return type(x) is type(y) and hash(x) == hash(y) and (x == y) is True


def many(count):
    return [lw.Dim(f"d{i}") for i in range(count)]


def test_a_name_and_bounds_make_a_size():
    assert same(lw.Dim("a"), a)
    assert not same(lw.Dim("a", max=5), a)
    assert (a.bounds, small.bounds, repr(small)) == ((0, None), (1, 8), "small")
    assert {a + 1: "found"}[1 + a] == "found"
    assert b not in {a: 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("",), "1 to 63 bytes"),
        (("x" * 64,), "1 to 63 bytes"),
        (("a+b",), "letters, digits and underscores"),
        (("2",), "no digit first"),
        (("a", -1), "at least 0"),
        (("a", 5, 4), "above its maximum"),
    ],
)
def test_a_bad_symbol_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.Dim(*arguments)


def test_simplification():
    for found, wanted in [
        (a + 7 - a, 7),
        (a * 0, 0),
        ((a + b) * (a - b), a**2 - b * b),
        (np.int32(2) * a, a + a),
        ((4 * a + 2) // 2, 2 * a + 1),
        ((4 * a + 3) % 2, 1),
        (6 * a * b // (3 * b), 2 * a),
        ((2 * a + 1) // 4, a // 2),
        (a // 2 // 3, a // 6),
        (4 * (b // 4) + b % 4, b),
        (c * (b // c) + b % c, b),
        (b - b % 4, 4 * (b // 4)),
        (b - 4 * (b // 4), b % 4),
        ((b + 8) % 4, b % 4),
        (b % 4 % 4, b % 4),
        (small // 9, 0),
        (small % 9, small),
        (a // -2, -a // 2),
        (lw.sym_min(small, 8), small),
        (lw.sym_max(a, a + b, -3), a + b),
        (lw.sym_min(a, b), lw.sym_min(b, a)),
        (lw.sym_min(4, 3), 3),
        (min(small, 9), small),
        (abs(-a), a),
    ]:
        assert same(found, wanted), (found, wanted)


def test_bounds():
    assert (b % 4).bounds == (0, 3)
    assert (b % small).bounds == (0, 7)
    assert (b % -4).bounds == (-3, 0)
    assert (small // 2).bounds == (0, 4)
    assert (3 - 2 * small).bounds == (-13, 1)
    assert (a - b).bounds == (None, None)
    assert lw.sym_min(a, small).bounds == (0, 8)


def test_comparisons_have_three_answers():
    for proved in [
        a >= 0,
        a < a + small,
        small != 9,
        b // 2 <= b,
        lw.sym_min(a, b) <= a,
        b % c < c,
    ]:
        assert proved is True
    for refuted in [a < 0, small == 0, a + 1 == a, b % 4 > 3, lw.sym_max(a, b) < b, a == "a"]:
        assert refuted is False
    assert small
    for ask in [lambda: bool(a == 3), lambda: a in (1, 2), lambda: max(a, 3), lambda: not a]:
        with pytest.raises(
            TypeError, match=r"cannot tell whether a .* a is in \[0, inf\].*lw.check"
        ):
            ask()
    with pytest.raises(TypeError, match=r"a is in \[0, inf\] and small is in \[1, 8\]"):
        bool(a < small)


def test_a_size_is_not_a_number():
    for use in [
        int,
        float,
        range,
        lambda n: n / 2,
        lambda n: n * 0.5,
        lambda n: [0] * n,
        lambda n: 2**n,
    ]:
        with pytest.raises(TypeError, match="size a is symbolic"):
            use(a)
    with pytest.raises(ValueError, match="size a has no value here"):
        lw.ones(3) * a
    with pytest.raises(ValueError, match="nothing is being traced"):
        lw.ones(a)


def test_overflow_is_an_error():
    for overflows in [lambda: a * 2**62 * 2, lambda: a + 2**63, lambda: a + 2**62 + 2**62]:
        with pytest.raises(ValueError, match="does not fit in 64 bits"):
            overflows()
    with pytest.raises(ValueError, match="degree above"):
        a**10**9
    with pytest.raises(ValueError, match="divided by 0"):
        a % 0
    assert (a * 2**62 < b * -(2**62) - 1) is False


def test_pickling():
    for size in [
        small,
        2 * a * b - c + 5,
        lw.sym_max(a // 3, b % c),
        lw.sym_min(a, 2),
        sum(many(100)),
    ]:
        assert same(pickle.loads(pickle.dumps(size)), size)
    spec = lw.Spec((a, 3), lw.float32)
    assert pickle.loads(pickle.dumps(spec)) == spec != lw.Spec((b, 3), lw.float32)


def test_every_way_to_add_gives_one_expression():
    assert repr(lw.sym_sum([a, 2, b, a, 3])) in ("2*a + b + 5", "b + 2*a + 5")
    assert (lw.sym_sum([]), lw.sym_sum(iter([1, 2]))) == (0, 3)
    terms = many(30_000)
    whole, backward = lw.sym_sum(terms), 0
    for term in reversed(terms):
        backward = term + backward
    assert same(sum(terms), whole)
    assert same(backward, whole)
    assert same(sum(terms[::2]) + sum(terms[1::2]), whole)
    left = sum(terms) + 5
    for term in terms:
        left -= term
    assert same(left, 5)


def test_partial_sums_keep_their_values():
    terms = many(40)
    totals = list(itertools.accumulate(terms))
    for i in random.Random(0).sample(range(40), 40):
        assert same(totals[i], lw.sym_sum(terms[: i + 1]))
    doubled = sum(terms)
    for _ in range(50):
        doubled += doubled
    assert same(doubled, totals[-1] * 2**50)


def test_a_long_pending_sum_is_freed_without_recursion():
    total = sum(many(20))
    for _ in range(500_000):
        total += a
    prefix = total
    total += b
    del total
    assert same(prefix - 500_000 * a, sum(many(20)))
    total = sum(itertools.repeat(a, 500_000), prefix)
    del total


OPERATIONS = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod]
OPERATIONS += [(lw.sym_min, np.minimum), (lw.sym_max, np.maximum)]
RELATIONS = [operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge]


def test_simplifying_keeps_values_and_bounds_and_verdicts_are_true():
    """Each random size is held beside its values at every point of a grid."""
    rng = random.Random(5)
    symbols = [a, small, lw.Dim("few", max=3)]
    grid = np.array(list(itertools.product([0, 1, 2, 3, 4, 7, 12, 61], range(1, 9), range(4))))
    sizes, decided = [], 0
    for _ in range(150):
        pool = [*zip(symbols, grid.T, strict=True)]
        pool += [(k, np.full(len(grid), k)) for k in rng.sample(range(-3, 9), 3)]
        while len(pool) < 16:
            (x, xs), (y, ys), operation = rng.choice(pool), rng.choice(pool), rng.choice(OPERATIONS)
            divides = operation in (operator.floordiv, operator.mod)
            if (divides and ys.min() <= 0 <= ys.max()) or (
                divides and isinstance(y, lw.Dim) and ys.min() < 0
            ):
                continue
            of_sizes, of_values = operation if isinstance(operation, tuple) else (operation,) * 2
            if np.abs(values := of_values(xs, ys)).max() < 10**5:
                pool.append((of_sizes(x, y), values))
        for (x, xs), (y, ys) in itertools.combinations(pool, 2):
            relation = rng.choice(RELATIONS)
            if isinstance(verdict := relation(x, y), bool):
                decided += isinstance(x, lw.Dim) and isinstance(y, lw.Dim)
                assert (relation(xs, ys) == verdict).all(), (x, relation, y)
        for x, xs in pool:
            low, high = x.bounds if isinstance(x, lw.Dim) else (x, x)
            assert low is None or low <= xs.min(), x
            assert high is None or high >= xs.max(), x
        sizes += pool[-4:]
    assert decided > 1000

    specs = [lw.Spec(symbol, lw.bool) for symbol in symbols]
    evaluate = lw.jit(lambda *_: lw.asarray([x for x, _ in sizes]), specs=specs)
    for point in rng.sample(range(len(grid)), 25):
        found = evaluate(*(np.zeros(n, bool) for n in grid[point]))
        np.testing.assert_array_equal(found, [xs[point] for _, xs in sizes])
