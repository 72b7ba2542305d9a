"""Fitting a recursive low-pass filter, with a loss on its poles that keeps it from ringing.

Left alone, a fit to a sharp edge pushes the poles toward the unit circle. A penalty on their moduli
holds them back, and its gradient passes through `lw.roots`.

    python examples/filter_fit.py [plot.png]
"""

import numpy as np
from matplotlib.figure import Figure
from plotting import save
from scipy.optimize import minimize

import lanewise as lw

ORDER, LARGEST_RADIUS, PENALTY = 4, 0.8, 10.0
FREQUENCIES = np.linspace(0, 1, 201)  # as shares of the Nyquist frequency
WANTED = FREQUENCIES < 0.33
MATTERS = np.abs(FREQUENCIES - 0.33) > 0.04


def denominator(coefficients: lw.Array) -> lw.Array:
    return lw.concat([lw.ones(1), coefficients[ORDER + 1 :]])


def gain(coefficients: lw.Array) -> lw.Array:
    z = np.exp(1j * np.pi * FREQUENCIES)
    return lw.abs(
        lw.polyval(coefficients[: ORDER + 1], z) / lw.polyval(denominator(coefficients), z)
    )


def loss(coefficients: lw.Array, penalty: float) -> lw.Array:
    misfit = lw.mean(MATTERS * (gain(coefficients) - WANTED) ** 2)
    excess = lw.maximum(lw.abs(lw.roots(denominator(coefficients))) - LARGEST_RADIUS, 0)
    return misfit + penalty * lw.sum(excess**2)


def fit(penalty: float) -> lw.Array:
    """From a moving average with weak feedback."""
    start = np.concatenate([np.full(ORDER + 1, 0.1), [-0.8, 0.5, -0.2, 0.05]])
    with_gradient = lw.jit(lw.value_and_grad(loss))

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = with_gradient(x, penalty)
        return float(value), np.array(gradient)

    return lw.asarray(minimize(objective, start, jac=True).x)


def main() -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    response, plane = figure.subplots(1, 2)
    circle = np.exp(2j * np.pi * FREQUENCIES)
    plane.plot(circle.real, circle.imag, color="0.7", linewidth=1)
    plane.plot(LARGEST_RADIUS * circle.real, LARGEST_RADIUS * circle.imag, ":", color="0.7")
    response.plot(FREQUENCIES, np.where(MATTERS, WANTED, np.nan), color="0.7", label="wanted")

    for name, penalty in ("free", 0.0), ("held", PENALTY):
        coefficients = fit(penalty)
        poles = np.asarray(lw.roots(denominator(coefficients)))
        print(f"{name} error: {float(loss(coefficients, 0)) ** 0.5:.4f}")
        print(f"{name} radius: {np.abs(poles).max():.4f}")
        response.plot(FREQUENCIES, gain(coefficients), label=f"poles {name}")
        plane.plot(poles.real, poles.imag, "x")

    response.set(title="Response", xlabel="frequency / Nyquist", ylabel="gain")
    response.legend()
    plane.set(title="Poles", xlabel="real part", ylabel="imaginary part", aspect="equal")
    plane.locator_params(nbins=5)
    save(figure, "filter_fit")


if __name__ == "__main__":
    main()
