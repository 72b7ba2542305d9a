"""Check that each folder of src/ includes only from itself and the folders before it."""

import re
import sys
from pathlib import Path

LAYERS = [
    "lanewise",
    "base",
    "shape",
    "array",
    "kernels",
    "region",
    "devices",
    "graph",
    "ops",
    "transforms",
    "control",
    "linalg",
    "compile",
    "tasks",
    "dist",
    "train",
    "io",
]
SOURCE = Path(__file__).resolve().parent.parent / "src"


def layer_of(path: Path) -> int:
    """Files at the top, such as the registry, are in the last layer, whose loader reads it."""
    return LAYERS.index(path.parts[0]) if len(path.parts) > 1 else len(LAYERS) - 1


def main() -> int:
    faults = [
        f"src/{path.relative_to(SOURCE)} may not include {included}"
        for path in sorted(SOURCE.rglob("*.[ch]"))
        for included in re.findall(r'^#\s*include "(.+)"', path.read_text(), re.MULTILINE)
        if layer_of(Path(included)) > layer_of(path.relative_to(SOURCE))
    ]
    sys.stderr.writelines(fault + "\n" for fault in faults)
    return 1 if faults else 0


if __name__ == "__main__":
    raise SystemExit(main())
