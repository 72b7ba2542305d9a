"""The length of the solar cycle through three centuries, from the poles of autoregressive models.

One model is fitted to each window of 66 years, all in a single call. The yearly sunspot numbers are
from NOAA's National Geophysical Data Center, and come with statsmodels.

    python examples/sunspot_poles.py [plot.png]
"""

import numpy as np
from matplotlib.figure import Figure
from plotting import save
from statsmodels.datasets import sunspots

import lanewise as lw

ORDER, WINDOW = 9, 66


def poles(series: lw.Array) -> lw.Array:
    """Of the model x[t] = w[0] x[t - 1] + w[1] x[t - 2] + ..., fitted by least squares."""
    x = series - lw.mean(series)
    past = lw.stack([x[ORDER - lag : -lag] for lag in range(1, ORDER + 1)], axis=1)
    weights = lw.linalg.lstsq(past, x[ORDER:])[0]
    return lw.roots(lw.concat([lw.ones(1), -weights]))


def cycle_length(z: lw.Array) -> lw.Array:
    """The period of the oscillation that dies away most slowly."""
    strongest = z[lw.argmax(lw.where(z.imag > 0, lw.abs(z), 0))]
    return 2 * np.pi / lw.angle(strongest)


def main() -> None:
    data = sunspots.load_pandas().data
    windows = np.lib.stride_tricks.sliding_window_view(data["SUNACTIVITY"].to_numpy(), WINDOW)
    years = data["YEAR"].to_numpy()[WINDOW // 2 :][: len(windows)]
    z = np.asarray(lw.vmap(poles)(windows))
    lengths = np.asarray(lw.vmap(cycle_length)(z))
    print(f"{len(windows)} models of order {ORDER}")
    print(f"median cycle length: {np.median(lengths):.2f} years")

    figure = Figure(figsize=(11, 4.5), layout="constrained")
    plane, history = figure.subplots(1, 2)
    angles = np.linspace(0, 2 * np.pi, 200)
    plane.plot(np.cos(angles), np.sin(angles), color="0.7", linewidth=1)
    dots = plane.scatter(z.real, z.imag, c=years.repeat(ORDER), s=4)
    plane.set(title="Poles", xlabel="real part", ylabel="imaginary part", aspect="equal")
    figure.colorbar(dots, label="middle of the window")
    history.plot(years, lengths, ".")
    history.set(title="Period of the strongest pair", xlabel="middle of the window", ylabel="years")
    save(figure, "sunspot_poles")


if __name__ == "__main__":
    main()
