"""lw.random: its streams, which never change, and its distributions."""

import itertools
import math
import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import random
from samples import INTEGERS, assert_same

KEY = random.key(2026)
N = 200_000
REAL_FLOATS = ["float16", "bfloat16", "float32", "float64"]


def doubles(x):
    return np.asarray(lw.astype(x, lw.float64))


def assert_equally_likely(outcomes, count):
    """Pearson's statistic is within five standard deviations of its mean."""
    observed = np.bincount(np.asarray(outcomes).astype(np.int64), minlength=count)
    assert len(observed) == count
    statistic = np.sum((observed - observed.mean()) ** 2) / observed.mean()
    assert statistic < count - 1 + 5 * math.sqrt(2 * (count - 1)) + 5


def assert_uniform(x, slack=0.0):
    """Kolmogorov and Smirnov's test on [0, 1], at a level of about 1e-5."""
    distance = np.abs(np.sort(x) - (np.arange(len(x)) + 0.5) / len(x)).max()
    assert distance < 2.5 / math.sqrt(len(x)) + slack


def normal_cdf(x):
    return np.array([math.erfc(-value / math.sqrt(2)) / 2 for value in x])


# The streams


def threefry(key, counter):
    """Threefry-2x32 with 20 rounds, in Python's integers."""
    mask = 2**32 - 1
    keys = [key >> 32, key & mask, (key >> 32) ^ (key & mask) ^ 0x1BD11BDA]
    x, y = (counter >> 32) + keys[0] & mask, counter + keys[1] & mask
    for group in range(1, 6):
        for turn in [13, 15, 26, 6] if group % 2 else [17, 29, 16, 24]:
            x = x + y & mask
            y = (y << turn & mask | y >> 32 - turn) ^ x
        x, y = x + keys[group % 3] & mask, y + keys[(group + 1) % 3] + group & mask
    return x << 32 | y


def words(stream, count):
    return [threefry(threefry(2026, stream), i) for i in range(count)]


def test_the_streams_follow_their_definition(isa):
    assert random.split(KEY, 40).tolist() == words(0, 40)
    assert random.fold_in(KEY, np.arange(40)).tolist() == words(1, 40)
    assert random.uniform(KEY, 40).tolist() == [(w >> 11) / 2**53 for w in words(2, 40)]
    assert random.bernoulli(KEY, 40).tolist() == [w < 2**63 for w in words(7, 40)]
    assert random.permutation(KEY, 40).tolist() == sorted(range(40), key=words(8, 40).__getitem__)
    for count in [1, 1000, 2**32]:
        assert random.randint(KEY, 40, high=count).tolist() == [w % count for w in words(5, 40)]
    fractions = [a << 64 | b for a, b in zip(words(5, 40), words(6, 40), strict=True)]
    for count in [2**32 + 1, 3 * 2**62, 2**64 - 1, 2**64]:
        drawn = random.randint(KEY, 40, lw.uint64, high=count)
        assert drawn.tolist() == [fraction * count >> 128 for fraction in fractions]


def test_pinned_draws():
    key = random.key(0)
    assert random.split(key).tolist() == [17892382483726427379, 5814079105949211768]
    assert random.fold_in(key, 1).tolist() == 17043847706803357823
    assert random.uniform(key, 2).tolist() == [0.6519222555815621, 0.879545191776422]
    assert random.uniform(key, 2, lw.float16, low=-1).tolist() == [0.303955078125, 0.75927734375]
    assert random.randint(key, 6, high=10).tolist() == [7, 5, 5, 9, 7, 7]
    assert random.bernoulli(key, 4).tolist() == [True, True, False, False]
    assert random.permutation(key, 6).tolist() == [2, 4, 5, 1, 3, 0]
    # The last bits of a logarithm or a cosine may differ between machines.
    np.testing.assert_allclose(
        random.normal(key, 2), [-0.2686411594770111, -1.2019334389786285], 1e-14
    )
    np.testing.assert_allclose(
        random.normal(key, (), complex), (-0.18995798557201132 - 0.5008391090349181j), 1e-14
    )


def test_seeds():
    assert_same(random.key(np.int8(-1)), np.uint64(2**64 - 1))
    assert_same(random.key(2**64 - 1), random.key(-1))


def test_derived_keys_and_draws_never_coincide():
    first = [random.split(KEY, 1000), random.fold_in(KEY, np.arange(1000))]
    first.append(random.randint(KEY, 1000, lw.uint64, high=2**64))
    second = [lw.vmap(random.split)(keys) for keys in first]
    everything = np.concatenate([np.ravel(x) for x in [KEY, *first, *second]])
    assert len(set(everything.tolist())) == len(everything)


DRAWS = [
    lambda key: random.split(key, 3),
    lambda key: random.fold_in(key, 5),
    lambda key: random.uniform(key, (3, 7), lw.float16, low=-1, high=np.arange(7)),
    lambda key: random.normal(key),
    lambda key: random.normal(key, 21, lw.float32),
    lambda key: random.normal(key, (2, 0), lw.complex64),
    lambda key: random.normal(key, 5, lw.complex128),
    lambda key: random.randint(key, 5, high=key),
    lambda key: random.randint(key, 5, high=(key >> 58) + 1),
    lambda key: random.bernoulli(key, 9, p=random.uniform(key)),
    lambda key: random.permutation(key, 9),
    lambda key: random.permutation(key, np.arange(12).reshape(3, 4), axis=-1),
]


@pytest.mark.parametrize("draw", DRAWS)
def test_vmap_draws_the_bits_of_a_loop(draw):
    keys = random.split(KEY, 37) >> 1
    assert_same(lw.vmap(draw)(keys), np.stack([np.asarray(draw(key)) for key in keys]))


# The distributions


@pytest.mark.parametrize("dtype", REAL_FLOATS)
def test_uniform(dtype):
    x = random.uniform(KEY, N, dtype, low=-1, high=3)
    assert x.dtype == dtype
    assert_uniform((doubles(x) + 1) / 4, slack=float(lw.finfo(x.dtype).eps))


@pytest.mark.parametrize("dtype", REAL_FLOATS)
def test_uniform_stays_within_its_bounds(dtype):
    info = lw.finfo(getattr(lw, dtype))
    eps, tiny = info.eps, info.smallest_normal * info.eps
    bounds = [(0, 1), (0.1, 0.3), (-0.7, -0.6), (1, 1 + eps), (1, 1 + 3 * eps), (0, 3 * tiny)]
    for low, high in [*bounds, (tiny, 5 * tiny), (-info.max, info.max)]:
        x = random.uniform(KEY, 20_000, dtype, low=low, high=high)
        assert low <= doubles(x).min() <= doubles(x).max() < high
        assert lw.all((x >= low) & (x < high))
    assert_uniform(doubles(x) / info.max / 2 + 0.5, slack=eps)
    assert random.uniform(KEY, 2, dtype, low=2, high=2).tolist() == [2, 2]


def test_uniform_is_differentiable_in_its_bounds():
    slopes = lw.grad(lambda a, b: lw.sum(random.uniform(KEY, 9, low=a, high=b)), (0, 1))(2.0, 5.0)
    total = np.sum(doubles(random.uniform(KEY, 9)))
    np.testing.assert_allclose(slopes, [9 - total, total])


@pytest.mark.parametrize("dtype", REAL_FLOATS)
def test_normal(dtype):
    x = random.normal(KEY, N, dtype)
    assert x.dtype == dtype
    assert_uniform(normal_cdf(doubles(x)), slack=lw.finfo(x.dtype).eps / 4)
    assert abs(np.mean(doubles(x) ** 4) - 3) < 5 * math.sqrt(96 / N)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_normal(dtype):
    z = np.asarray(random.normal(KEY, N, dtype))
    assert z.dtype == dtype
    real, imag = (normal_cdf(part.astype(float) * math.sqrt(2)) for part in (z.real, z.imag))
    assert_equally_likely(np.floor(real * 16) * 16 + np.floor(imag * 16), 256)


def test_neighbours_are_independent():
    along = doubles(random.uniform(KEY, (N, 2))).T
    seeds = doubles(lw.vmap(lambda seed: random.uniform(random.key(seed)))(np.arange(2 * N)))
    for x, y in [along, (seeds[::2], seeds[1::2])]:
        assert_equally_likely(np.floor(x * 16) * 16 + np.floor(y * 16), 256)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_randint(dtype):
    info = np.iinfo(dtype)
    quarter = 2 ** (info.bits - 2)
    # Three quarters of a power of two is where a remainder or a scaled word is most biased.
    for low, count in [(info.min, 4 * quarter), (info.min + quarter, 3 * quarter), (5, 12)]:
        x = np.asarray(random.randint(KEY, N, dtype, low=low, high=low + count))
        assert x.dtype == dtype
        offsets = x.astype(np.uint64) - np.uint64(low % 2**64)
        bins = 4 if count == 4 * quarter else 12
        assert_equally_likely(offsets // np.uint64(count // bins), bins)
        assert_equally_likely(offsets % np.uint64(bins), bins)


def test_bernoulli():
    p = np.array([0, 0.001, 0.3, 1])
    rates = np.mean(np.asarray(random.bernoulli(KEY, (N, 4), p=p)), axis=0)
    assert np.all(np.abs(rates - p) <= 5 * np.sqrt(p * (1 - p) / N))
    assert random.bernoulli(KEY, 2, lw.float16, p=1).tolist() == [1.0, 1.0]


def test_permutation():
    orders = lw.vmap(lambda key: random.permutation(key, 4))(random.split(KEY, 24_000))
    numbers = {order: i for i, order in enumerate(itertools.permutations(range(4)))}
    assert_equally_likely([numbers[tuple(order)] for order in orders.tolist()], 24)
    x = np.arange(15.0).reshape(3, 5)
    assert_same(random.permutation(KEY, x, 1), x[:, np.asarray(random.permutation(KEY, 5))])
    assert random.permutation(KEY, 0).shape == (0,)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: random.key(1.5), TypeError, "random.key"),
        (lambda: random.key([1, 2]), ValueError, "needs one seed"),
        (lambda: random.normal(0), TypeError, "make one with random.key(seed)"),
        (lambda: random.normal(random.split(KEY)), ValueError, "use vmap"),
        (lambda: random.normal(KEY, -1), ValueError, "random.normal"),
        (lambda: random.normal(KEY, 2, lw.int32), TypeError, "random.normal"),
        (lambda: random.split(KEY, -1), ValueError, "random.split"),
        (lambda: random.fold_in(KEY, 0.5), TypeError, "random.fold_in"),
        (lambda: random.uniform(KEY, 2, low=[0, 0, 0]), ValueError, "low has shape (3,)"),
        (lambda: random.uniform(KEY, low=2), ValueError, "low <= high"),
        (lambda: random.uniform(KEY, (), lw.float16, high=1e5), ValueError, "finite in that dtype"),
        (lambda: random.randint(KEY, high=0), ValueError, "low < high"),
        (lambda: random.randint(KEY, high=-(2**63)), ValueError, "low < high"),
        (lambda: random.randint(KEY, (), "uint64", high=np.uint64(0)), ValueError, "low < high"),
        (lambda: random.randint(KEY, (), "uint64", low=-1, high=2**64), ValueError, "the range"),
        (lambda: random.randint(KEY, (), "int8", high=129), ValueError, "int8 needs"),
        (lambda: random.randint(KEY, high=2.0), TypeError, "random.randint"),
        (lambda: random.bernoulli(KEY, 0.3), TypeError, "write p=0.3"),
        (lambda: random.bernoulli(KEY, p=1.5), ValueError, "0 <= p <= 1"),
        (lambda: random.bernoulli(KEY, p=np.nan), ValueError, "0 <= p <= 1"),
        (lambda: random.permutation(KEY, -1), ValueError, "random.permutation"),
        (lambda: random.permutation(KEY, 2.0), TypeError, "random.permutation"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call()
