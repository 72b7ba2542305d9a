"""The hosts read one triangle of a Hermitian matrix, but differentiate as if they had read both."""

from collections.abc import Callable

from .._core import Array
from .._custom import custom_jvp


def adjoint(a: Array) -> Array:
    return a.conj().mT


def hermitian_part(a: Array) -> Array:
    return (a + adjoint(a)) / 2


def with_tangent(
    value: Callable[[Array], Array], tangent: Callable[[Array], Array]
) -> Callable[[Array], Array]:
    """The function `value`, with the linear map `tangent` in place of its derivative."""
    f = custom_jvp(value)
    f.defjvp(lambda primals, tangents: (f(*primals), tangent(*tangents)))
    return f


#: The matrix itself, at no cost. Whichever triangle is then read, the gradient is Hermitian.
assumed_hermitian = with_tangent(lambda a: a, hermitian_part)
