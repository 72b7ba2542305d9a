"""Random numbers without state: a draw is a pure function of its key.

Every draw takes `(key, shape, dtype)`. Its parameters are keywords, and broadcast to that shape.
"""

from typing import SupportsIndex

from . import _core, _dtypes
from ._core import Array
from ._dtypes import DTypeLike, code_of
from ._typing import ArrayLike, Shape

__all__ = ["bernoulli", "fold_in", "key", "normal", "permutation", "randint", "split", "uniform"]


def key(seed: ArrayLike) -> Array:
    """The key for an integer of up to 64 bits. A key is a uint64 array with no axes."""
    return _core.random_key(seed)


def split(key: ArrayLike, num: SupportsIndex = 2) -> Array:
    """A vector of new keys, to unpack or to map over."""
    return _core.random_split(key, num)


def fold_in(key: ArrayLike, data: ArrayLike) -> Array:
    """A new key for each integer of `data`, such as the number of a step."""
    return _core.random_fold_in(key, data)


def uniform(
    key: ArrayLike,
    shape: Shape = (),
    dtype: DTypeLike | None = None,
    *,
    low: ArrayLike = 0.0,
    high: ArrayLike = 1.0,
) -> Array:
    """Real floats with `low <= x < high`, also after rounding to the dtype."""
    return _core.random_uniform(key, code_of(dtype), shape, low, high)


def normal(key: ArrayLike, shape: Shape = (), dtype: DTypeLike | None = None) -> Array:
    """Normal numbers of mean 0 and variance 1, which for a complex dtype is 1/2 in each part."""
    return _core.random_normal(key, code_of(dtype), shape)


def randint(
    key: ArrayLike,
    shape: Shape = (),
    dtype: DTypeLike | None = None,
    *,
    low: ArrayLike = 0,
    high: ArrayLike,
) -> Array:
    """Integers with `low <= x < high`, all equally likely. They are int64 by default."""
    code = code_of(dtype, _dtypes.int64)
    # The one useful bound that no array can hold.
    is_top = isinstance(high, int) and high == 2**64 and code == code_of(_dtypes.uint64)
    return _core.random_randint(key, code, shape, low, None if is_top else high)


def bernoulli(
    key: ArrayLike, shape: Shape = (), dtype: DTypeLike | None = None, *, p: ArrayLike = 0.5
) -> Array:
    """True with probability `p`. In a dtype other than bool, ones and zeros."""
    if isinstance(shape, float):
        raise TypeError(f"random.bernoulli: the second argument is the shape; write p={shape}")
    return _core.random_bernoulli(key, code_of(dtype, _dtypes.bool), shape, p)


def permutation(key: ArrayLike, x: ArrayLike, axis: int = 0) -> Array:
    """`x` shuffled along an axis. An integer stands for `arange(x)`."""
    return _core.random_permutation(key, x, axis)
