"""Where the examples put their plots."""

import sys
from pathlib import Path

from matplotlib.figure import Figure


def save(figure: Figure, name: str) -> None:
    """To the path on the command line, or else under build/."""
    default = Path(__file__).resolve().parent.parent / "build" / f"{name}.png"
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else default
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
    print(f"plot: {path}")
