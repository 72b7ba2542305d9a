"""The quasi-energies of a two-level system in a rotating field, against Rabi's closed form.

With H(t) = (splitting Z + strength (X cos t + Y sin t)) / 2, the evolution over one period has the
eigenvalues exp(-2 pi i e). In the frame that turns with the field H is constant, which gives
e = (1 +- sqrt((splitting - 1)^2 + strength^2)) / 2, up to whole numbers.

    python examples/quasi_energies.py [plot.png]
"""

import numpy as np
from matplotlib.figure import Figure
from plotting import save

import lanewise as lw

X, Y, Z = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
STEPS, STRENGTH = 200, 0.3


def hamiltonian(t: lw.Array, splitting: lw.Array) -> lw.Array:
    return (splitting * Z + STRENGTH * (lw.cos(t) * X + lw.sin(t) * Y)) / 2


def quasi_energies(splitting: lw.Array) -> lw.Array:
    """Between -1/2 and 1/2, ascending. Each step is the Magnus expansion of fourth order."""
    dt = 2 * np.pi / STEPS

    def step(i: lw.Array, evolution: lw.Array) -> lw.Array:
        early, late = (hamiltonian((i + 0.5 + side / 12**0.5) * dt, splitting) for side in (-1, 1))
        commutator = early @ late - late @ early
        return (
            lw.linalg.expm(-0.5j * dt * (early + late) + dt**2 / 48**0.5 * commutator) @ evolution
        )

    period = lw.fori_loop(0, STEPS, step, lw.eye(2, dtype=lw.complex128))
    return lw.sort(-lw.angle(lw.linalg.eigvals(period)) / (2 * np.pi))


def closed_form(splittings: np.ndarray) -> np.ndarray:
    rabi = np.hypot(splittings - 1, STRENGTH)[:, None]
    return np.sort((1 + rabi * [-1, 1] / 2) % 1 - 0.5)


def main() -> None:
    splittings = np.linspace(0, 3, 301)
    energies = np.asarray(lw.jit(lw.vmap(quasi_energies))(splittings))
    exact = closed_form(splittings)
    print(f"{len(splittings)} systems, {STEPS} steps each")
    print(f"largest difference from the closed form: {np.abs(energies - exact).max():.1e}")

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(splittings, exact, color="0.6", label=["closed form", None])
    axes.plot(splittings[::5], energies[::5], ".", color="C0", label=["Lanewise", None])
    axes.set(xlabel="level splitting / drive frequency", ylabel="quasi-energy / drive frequency")
    axes.set_title(f"A two-level system in a rotating field of strength {STRENGTH}")
    axes.legend()
    save(figure, "quasi_energies")


if __name__ == "__main__":
    main()
