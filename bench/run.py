"""Measure Lanewise against every peer that is installed. Exits with 1 if a floor is missed."""

import argparse
import os
import platform
from pathlib import Path

import arrays
import bridges
import lanewise as lw
import layers
import limits
import linear_algebra
import optimizers
import overheads
import size_sweep
import symbolic
import whole_functions
from peers import OURS, PEERS

TABLES = {
    "linalg": linear_algebra.run,
    "limits": limits.run,
    "sweep": size_sweep.run,
    "bridges": bridges.run,
    "jit": whole_functions.run,
    "layers": layers.run,
    "optimizers": optimizers.run,
    "arrays": arrays.run,
    "overheads": overheads.run,
    "symbolic": symbolic.run,
}


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().split("\n\n")[0].splitlines() if listing.exists() else []
    facts = {name.strip(): value.strip() for name, _, value in (x.partition(":") for x in lines)}
    if "model name" not in facts:
        return platform.processor() or platform.machine()
    return f"{facts['model name']} (family {facts.get('cpu family')}, model {facts.get('model')})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, help="print just this table")
    only = parser.parse_args().only

    print(f"{processor()}; {lw.get_num_threads()} threads; {lw._core.get_isa()} kernels.")
    versions = ", ".join(f"{library.name} {library.version}" for library in [OURS, *PEERS])
    print(f"{platform.system()}, Python {platform.python_version()}, {versions}.")
    tuning = [
        f"{k}={v}" for k, v in os.environ.items() if k.startswith(("OPENBLAS", "MKL_", "OMP_"))
    ]
    if tuning:
        print(f"These settings may slow the peers: {' '.join(tuning)}")
    passed = [run() for name, run in TABLES.items() if only in (None, name)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
