"""One pass over all the arrays of a tree. Any of them may be a `RowSparse`.

Each function returns `(result, all_finite)`. The flag covers what was read and what was written.
"""

from collections.abc import Sequence

from . import _core, _tree
from ._core import Array
from ._flat import Leaves, flatten
from ._row_sparse import RowSparse, as_dense, split_gradients, split_leaves
from ._typing import ArrayLike, Tree

__all__ = ["axpby", "l2norm", "scale"]


def _split(tree: Tree) -> tuple[_tree.Structure, Leaves, Leaves]:
    leaves, structure = flatten(tree)
    dense = as_dense(structure)
    return dense, *split_leaves("multi_tensor", dense, leaves, structure)


def _join(
    structure: _tree.Structure, are_sparse: Sequence[bool], outputs: Leaves
) -> tuple[Tree, Array]:
    rest = iter(outputs[1:])
    leaves = [RowSparse(next(rest), next(rest)) if sparse else next(rest) for sparse in are_sparse]
    return _tree.unflatten(structure, leaves), outputs[0]


def scale(tree: Tree, s: ArrayLike) -> tuple[Tree, Array]:
    """Each array times the real scalar `s`, in its own dtype."""
    structure, values, indices = _split(tree)
    outputs = _core.multi_tensor_scale(values, indices, s)
    return _join(structure, [i is not None for i in indices], outputs)


def axpby(a: ArrayLike, x: Tree, b: ArrayLike, y: Tree) -> tuple[Tree, Array]:
    """`a * x + b * y`, for real scalars and two trees. A sum is row-sparse if both terms are."""
    structure, values, indices = _split(x)
    others, other_indices = split_gradients("multi_tensor.axpby: x and y", structure, y)
    outputs = _core.multi_tensor_axpby(a, values, indices, b, others, other_indices)
    are_sparse = [
        i is not None and (j is not None or other is None)
        for i, j, other in zip(indices, other_indices, others, strict=True)
    ]
    return _join(structure, are_sparse, outputs)


def l2norm(tree: Tree) -> tuple[Array, Array]:
    """The norm of all the elements together, in float32 unless some are wider."""
    all_finite, norm = _core.multi_tensor_l2norm(*_split(tree)[1:])
    return norm, all_finite
