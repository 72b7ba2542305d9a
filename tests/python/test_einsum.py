"""einsum, against NumPy."""

import re

import numpy as np
import pytest

import lanewise as lw
from samples import DTYPES, assert_close, assert_same, random_array, scrambled


def random_problem(rng, dtype):
    """Subscripts and operands, with repeats, ellipses, and axes that are empty or stretch."""
    sizes = {
        letter: rng.choice([0, 1, 2, 3, 4], p=[0.02, 0.14, 0.28, 0.28, 0.28]) for letter in "abcdeZ"
    }
    hidden = list(rng.integers(1, 4, rng.integers(0, 3)))
    terms, operands = [], []
    for _ in range(rng.integers(1, 6)):
        letters = list(rng.choice(list(sizes), rng.integers(0, 4)))
        own = {letter: 1 if rng.random() < 0.1 else size for letter, size in sizes.items()}
        shape = [own[letter] for letter in letters]
        if rng.random() < 0.3:
            place = rng.integers(len(letters) + 1)
            letters.insert(place, "...")
            shape[place:place] = hidden[rng.integers(len(hidden) + 1) :]
        terms.append("".join(letters))
        operands.append(scrambled(rng, random_array(rng, shape, dtype)))
    subscripts = ", ".join(terms)
    if rng.random() < 0.7:
        output = [letter for letter in rng.permutation(list(sizes)) if letter in subscripts]
        output = output[: rng.integers(len(output) + 1)]
        output.insert(rng.integers(len(output) + 1), "...")
        subscripts += " -> " + "".join(output)
    return subscripts, operands


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float64", "complex128"])
def test_random_subscripts(rng, dtype):
    for _ in range(400):
        subscripts, operands = random_problem(rng, dtype)
        scale = np.einsum(subscripts, *(np.abs(x) * 1.0 for x in operands)).max(initial=0)
        assert_close(lw.einsum(subscripts, *operands), np.einsum(subscripts, *operands), 8, scale)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes(rng, dtype):
    a, b = random_array(rng, (3, 4), dtype), random_array(rng, (4, 2), "uint8")
    assert_close(lw.einsum("ij,jk", a, b), a @ b, scale=40)
    assert_same(lw.einsum("ij,->ji", a, True), a.T)


def test_half_precision_accumulates_in_float32():
    ones = np.ones(5000, np.float16)
    assert_same(lw.einsum("i,i,", ones, ones, 0.5), np.float16(2500))


def test_vmap_is_a_loop(rng):
    for _ in range(100):
        subscripts, (first, *rest) = random_problem(rng, "int64")
        batch = random_array(rng, (3, *first.shape), "int64")
        mapped = lw.vmap(lambda x, s=subscripts, rest=rest: lw.einsum(s, x, *rest))(batch)
        assert_same(mapped, np.stack([np.einsum(subscripts, x, *rest) for x in batch]))


def test_the_gradient_of_a_linear_function_reproduces_it(rng):
    for _ in range(100):
        subscripts, (first, *rest) = random_problem(rng, "float64")
        weights = rng.standard_normal(np.shape(np.einsum(subscripts, first, *rest)))
        probe = rng.standard_normal(first.shape)

        def loss(x, subscripts=subscripts, rest=rest, weights=weights):
            return lw.sum(lw.einsum(subscripts, x, *rest) * weights)

        expected = np.sum(np.einsum(subscripts, probe, *rest) * weights)
        assert_close(np.sum(np.asarray(lw.grad(loss)(first)) * probe), expected, 64, 100)


def test_the_order_avoids_huge_intermediates():
    n = 200_000  # an n by n matrix would not fit in memory
    tall, vector = np.ones((n, 2)), np.ones(n)
    assert_same(lw.einsum("ia,ja,j->i", tall, tall, vector), 2 * n * vector)
    assert_same(lw.einsum("i,j,ia,ja", vector, vector, tall, tall), 2.0 * n * n)


def test_many_operands():
    assert lw.einsum(",".join(["i"] * 500), *[np.array([1, -1, 1])] * 500).item() == 3
    letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    chain = ",".join(letters[i : i + 2] for i in range(51))
    shear = np.array([[1, 1], [0, 1]])
    assert lw.einsum(chain + "->aZ", *[shear] * 51).tolist() == [[1, 51], [0, 1]]


@pytest.mark.parametrize(
    ("subscripts", "shapes", "message"),
    [
        ("i1", [(2, 2)], "character at position 1 is out of place"),
        ("i..j", [(2, 2)], "position 1 is out of place"),
        ("i-j", [(2,)], "position 1 is out of place"),
        ("i->i->i", [(2,)], "position 4 is out of place"),
        ("i,j->i,j", [(2,), (2,)], "position 6 is out of place"),
        ("iλ", [(2, 2)], 'in "i??", the character at position 1'),
        ("i\0j", [(2,)], "null character"),
        ("...i...", [(2,)], "a second '...', at position 4"),
        ("i,j", [(2,)], "number of terms is 2, but that of operands is 1"),
        ("i", [], "at least one operand"),
        ("i,ij", [(2,), (2,)], "operand 1 has shape (2,), but its term names 2 axes"),
        ("i", [(2, 2)], "operand 0 has shape (2, 2)"),
        ("ij->ii", [(2, 2)], "the result repeats label 'i'"),
        ("ij->k", [(2, 2)], "label 'k', which no operand has"),
        ("...i->i", [(2, 2)], "add it after '->'"),
        ("ii", [(1, 3)], "repeats label 'i' on axes of different sizes"),
        ("ij,jk", [(2, 3), (4, 2)], "shapes (2, 3) and (4, 2), disagree on the size of label 'j'"),
        ("...,...", [(2,), (3,)], "axis -1 of '...'"),
        ("i" * 65, [(1,)], "einsum"),
        ("...,ab", [(1,) * 64, (1, 1)], "einsum"),
    ],
)
def test_errors(subscripts, shapes, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        lw.einsum(subscripts, *map(np.ones, shapes))


def test_subscripts_must_be_text():
    with pytest.raises(TypeError, match="must be a string"):
        lw.einsum(np.ones(2), [0])
