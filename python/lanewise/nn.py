"""Layers and losses of neural networks, as plain functions with PyTorch's definitions.

Half precision is computed in float32 and rounded once.
"""

from collections.abc import Sequence
from typing import Any, Literal

from . import _core, _dtypes
from ._core import Array
from ._dtypes import DTypeLike, code_of
from ._typing import ArrayLike, Axes

__all__ = [
    "batch_norm",
    "cross_entropy",
    "dequantize",
    "gelu",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "quantize",
    "relu",
    "sigmoid",
    "softmax",
    "swish",
]


def _position(what: str, given: object, choices: tuple[str, ...]) -> int:
    if not isinstance(given, str) or given not in choices:
        raise ValueError(f"{what} must be {' or '.join(map(repr, choices))}, not {given!r}")
    return choices.index(given)


def relu(x: ArrayLike) -> Array:
    """`max(x, 0)`, with slope 0 at 0."""
    return _core.relu(x)


def sigmoid(x: ArrayLike) -> Array:
    """`1 / (1 + exp(-x))`, accurate in both tails."""
    return _core.sigmoid(x)


def swish(x: ArrayLike) -> Array:
    """`x * sigmoid(x)`, also known as SiLU."""
    return _core.swish(x)


def gelu(x: ArrayLike, approximate: Literal["none", "tanh"] = "none") -> Array:
    """`x` times the normal distribution function of `x`, or times its usual form with `tanh`."""
    return _core.gelu(x, _position("gelu: approximate", approximate, ("none", "tanh")) == 1)


def softmax(x: ArrayLike, axis: Axes | None = -1) -> Array:
    """`exp(x)` over its sum along the axes. An element of `-inf` is masked out."""
    return _core.softmax(x, axis)


def log_softmax(x: ArrayLike, axis: Axes | None = -1) -> Array:
    """The logarithm of `softmax`, which stays finite where that underflows."""
    return _core.log_softmax(x, axis)


def logsumexp(x: ArrayLike, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """`log(sum(exp(x)))` without overflow. Where it is infinite, its derivative is 0."""
    return _core.logsumexp(x, axis, keepdims)


def cross_entropy(
    logits: ArrayLike,
    labels: ArrayLike,
    *,
    axis: int = -1,
    reduction: Literal["mean", "sum", "none"] = "mean",
    label_smoothing: float = 0.0,
    ignore_index: int | None = None,
) -> Array:
    """The loss of logits whose classes lie along `axis`. Half precision gives float32.

    `labels` has an integer for each example, or a probability for each logit. Examples whose label
    is `ignore_index` have no loss, and do not count in the mean.
    """
    how = _position("cross_entropy: reduction", reduction, ("mean", "sum", "none"))
    return _core.cross_entropy(logits, labels, axis, how, label_smoothing, ignore_index)


def layer_norm(
    x: ArrayLike,
    scale: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    *,
    axis: Axes | None = -1,
    eps: float = 1e-5,
) -> Array:
    """`(x - mean) / sqrt(variance + eps) * scale + bias`, with the biased variance over the axes.

    `scale` and `bias` have the sizes of those axes. The result has the dtype of `x`.
    """
    return _core.layer_norm(x, scale, bias, axis, eps)


def batch_norm(
    x: ArrayLike,
    scale: ArrayLike | None,
    bias: ArrayLike | None,
    running: Sequence[ArrayLike] | None,
    *,
    training: bool,
    axis: int = 1,
    momentum: float = 0.1,
    eps: float = 1e-5,
    sync: bool = False,
) -> tuple[Array, Any]:
    """Normalise each channel along `axis`. Returns the result and the new `running`.

    `running` is the pair `(mean, variance)`. Training uses the batch's own moments, over all ranks
    with `sync`, and moves the pair toward them by `momentum`. Otherwise it uses the pair.
    """
    if running is not None and not (isinstance(running, tuple | list) and len(running) == 2):
        raise TypeError("batch_norm: running must be a tuple or a list (mean, variance), or None")
    mode = 0 if not training else 2 if sync else 1
    y, *moments = _core.batch_norm(x, scale, bias, tuple(running or ()), mode, axis, momentum, eps)
    if running is None:
        return y, None
    kind: Any = type(running)
    return y, getattr(kind, "_make", kind)(moments)


def quantize(
    x: ArrayLike, scale: ArrayLike, zero_point: ArrayLike, dtype: DTypeLike | None = None
) -> Array:
    """`round(x / scale) + zero_point`, held within an integer dtype, which is uint8 by default."""
    return _core.quantize(x, scale, zero_point, code_of(dtype, _dtypes.uint8))


def dequantize(
    q: ArrayLike, scale: ArrayLike, zero_point: ArrayLike, dtype: DTypeLike | None = None
) -> Array:
    """`(q - zero_point) * scale`, in float32 by default."""
    return _core.dequantize(q, scale, zero_point, code_of(dtype, _dtypes.float32))
