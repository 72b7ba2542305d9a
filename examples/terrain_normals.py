"""Surface normals of a real terrain, from the 5 by 5 measurements around each point.

The elevations are of the Jacksboro Fault in Tennessee, and come with Matplotlib's sample data.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import cbook

import lanewise as lw

METRES_PER_DEGREE = 111_195
SHADES = "@%#*+=-:. "


def normal(points: lw.Array) -> lw.Array:
    """The direction in which one neighbourhood, of shape (k, 3), varies least."""
    centred = points - lw.mean(points, axis=0)
    return lw.linalg.eigh(centred.T @ centred).eigenvectors[:, 0]


def numpy_normals(neighbourhoods: Any) -> Any:
    """The same, batched by hand."""
    centred = neighbourhoods - neighbourhoods.mean(axis=1, keepdims=True)
    return np.linalg.eigh(centred.mT @ centred).eigenvectors[:, :, 0]


def load_neighbourhoods() -> Any:
    """Shape (rows, columns, 25, 3): metres east, north and up."""
    terrain: Any = cbook.get_sample_data("jacksboro_fault_dem.npz")
    up = terrain["elevation"]
    row, column = np.indices(up.shape)
    east = column * terrain["dx"] * METRES_PER_DEGREE * np.cos(np.radians(terrain["ymin"]))
    north = -row * terrain["dy"] * METRES_PER_DEGREE
    points = np.stack([east, north, up], axis=-1).astype(np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(points, (5, 5), axis=(0, 1))
    return np.ascontiguousarray(windows.reshape(*windows.shape[:3], 25).mT)


def best_of_five(f: Callable[[Any], Any], x: Any) -> tuple[Any, float]:
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        result = f(x)
        seconds.append(time.perf_counter() - start)
    return np.asarray(result), min(seconds)


def print_relief(upward: Any) -> None:
    """The terrain lit from the north-west, one character to a patch."""
    light = upward[: len(upward) // 14 * 14, : upward.shape[1] // 5 * 5] @ [-0.5, 0.5, 0.7]
    patches = light.reshape(len(light) // 14, 14, -1, 5).mean(axis=(1, 3))
    levels = np.digitize(patches, np.quantile(patches, np.linspace(0, 1, len(SHADES) + 1)[1:-1]))
    print("\n".join("".join(SHADES[level] for level in line) for line in levels))


def main() -> None:
    grid = load_neighbourhoods()
    neighbourhoods = grid.reshape(-1, 25, 3)
    ours, our_time = best_of_five(lw.jit(lw.vmap(normal)), neighbourhoods)
    theirs, their_time = best_of_five(numpy_normals, neighbourhoods)

    upward = ours * np.sign(ours[:, 2:])
    print_relief(upward.reshape(*grid.shape[:2], 3))
    slopes = np.degrees(np.arccos(upward[:, 2].clip(max=1)))
    angles = np.degrees(np.linalg.norm(np.cross(ours, theirs), axis=1))
    print(f"\n{len(ours):,} surface normals of the Jacksboro Fault, Tennessee")
    print(f"median slope {np.median(slopes):.1f}°, steepest {slopes.max():.1f}°")
    print(f"largest difference from NumPy's normals {angles.max():.4f}°\n")
    print(f"NumPy     {their_time * 1e3:7.1f} ms")
    print(f"Lanewise  {our_time * 1e3:7.1f} ms   {their_time / our_time:.0f} times as fast")


if __name__ == "__main__":
    main()
