"""Checks of vmap against loops, and of derivatives against finite differences and each other."""

import itertools

import numpy as np

import lanewise as lw


def leaves(tree):
    return [np.asarray(leaf) for leaf in lw.tree.leaves(tree)]


def assert_trees_close(actual, expected, tolerance=1e-12):
    for a, b in zip(leaves(actual), leaves(expected), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        scale = np.abs(b[np.isfinite(b)].astype(complex)).max(initial=1)
        np.testing.assert_allclose(a, b, rtol=0, atol=tolerance * scale)


def call(f, *args):
    return f(*map(lw.asarray, args))


def stacked(results, axis=0):
    return [np.stack(parts, axis) for parts in zip(*map(leaves, results), strict=True)]


def check_vmap(f, draw):
    """`draw()` gives fresh arguments. Tries each axis, each subset of them, nesting, 0 and 1."""
    items = [draw() for _ in range(6)]
    count = len(items[0])
    for mapped in itertools.product([True, False], repeat=count):
        if not any(mapped):
            continue
        rows = [[item[i] if mapped[i] else items[0][i] for i in range(count)] for item in items]
        expected = [call(f, *row) for row in rows]
        for axis in range(max(np.ndim(x) for x in items[0]) + 1):
            axes = tuple(
                min(axis, np.ndim(x)) if m else None for x, m in zip(rows[0], mapped, strict=True)
            )
            args = [
                rows[0][i] if at is None else np.stack([row[i] for row in rows], at)
                for i, at in enumerate(axes)
            ]
            assert_trees_close(call(lw.vmap(f, axes, -1), *args), stacked(expected, -1))

        # The inner vmap has the others, so that every operand is missing from one of the two.
        others = [not m for m in mapped] if not all(mapped) else mapped
        outer, inner = (tuple(0 if m else None for m in marks) for marks in (mapped, others))
        grid = [
            [
                [
                    items[3 * i * m + j * o][k]
                    for k, (m, o) in enumerate(zip(mapped, others, strict=True))
                ]
                for j in range(3)
            ]
            for i in range(2)
        ]
        args = [
            np.array([[cell[k] for cell in line] for line in grid])[
                slice(None) if mapped[k] else 0, slice(None) if others[k] else 0
            ]
            for k in range(count)
        ]
        nested = stacked([stacked([call(f, *cell) for cell in line]) for line in grid])
        assert_trees_close(call(lw.vmap(lw.vmap(f, inner), outer), *args), nested)

    batch, expected = stacked(items), stacked([call(f, *item) for item in items])
    for size in [0, 1]:
        assert_trees_close(
            call(lw.vmap(f), *(x[:size] for x in batch)), [y[:size] for y in expected]
        )


def is_smooth(x):
    return np.asarray(x).dtype.kind in "fc"


def directions(rng, arrays):
    """A random step for each array, which is zero for integers."""

    def step(x):
        real, imag = rng.standard_normal((2, *x.shape))
        return np.asarray(
            is_smooth(x) * (real + 1j * imag if x.dtype.kind == "c" else real)
        ).astype(x.dtype)

    return [step(x) for x in leaves(arrays)]


def inner(a, b):
    return sum(
        np.vdot(x, y).real for x, y in zip(leaves(a), leaves(b), strict=True) if is_smooth(x)
    )


def finite_difference(f, args, steps, h=1e-5):
    """Of fourth order."""

    def at(t):
        return leaves(
            call(f, *(x + t * dx if is_smooth(x) else x for x, dx in zip(args, steps, strict=True)))
        )

    return [
        (8 * (b - c) - (a - d)) / (12 * h) if is_smooth(a) else np.zeros_like(a)
        for a, b, c, d in zip(at(2 * h), at(h), at(-h), at(-2 * h), strict=True)
    ]


def check_derivatives(f, args, rng, order=2, reverse=True):
    """jvp against finite differences and vjp against jvp; then the same for both derivatives."""
    args = leaves(args)

    def flat(*xs):
        return lw.tree.leaves(f(*xs))

    steps = directions(rng, args)
    values, tangents = lw.jvp(flat, args, steps)
    assert_trees_close(values, call(flat, *args))
    assert_trees_close(tangents, finite_difference(flat, args, steps), 1e-6)

    # With one argument at a time, the others have symbolic zeros.
    for i in range(len(args) if len(args) > 1 else 0):
        alone = lw.jvp(
            lambda x, i=i: call(flat, *args[:i], x, *args[i + 1 :]), [args[i]], [steps[i]]
        )[1]
        padded = [step if k == i else np.zeros_like(step) for k, step in enumerate(steps)]
        assert_trees_close(alone, lw.jvp(flat, args, padded)[1], 1e-10)

    cotangents = directions(rng, values)
    if reverse:
        pulled = lw.vjp(flat, *args)[1](cotangents)
        assert [(x.shape, x.dtype) for x in leaves(pulled)] == [(x.shape, x.dtype) for x in args]
        forward = inner(tangents, cotangents)
        assert abs(inner(pulled, steps) - forward) <= 1e-10 * (1 + inner(tangents, tangents) ** 0.5)

    if order > 1:
        check_derivatives(lambda *xs: lw.jvp(flat, xs, steps)[1], args, rng, order - 1, reverse)
        if reverse:
            check_derivatives(lambda *xs: lw.vjp(flat, *xs)[1](cotangents), args, rng, order - 1)
