"""The part of `lanewise doctor` that concerns Python."""

import importlib.metadata
import importlib.util
import os
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import _core

_PATIENCE = 120  # seconds for one import
_FRAMEWORKS = {
    "numpy": "import numpy; print(numpy.__version__)",
    "torch": "import torch; cuda = torch.version.cuda; "
    "print(torch.__version__, f'for CUDA {cuda}' if cuda else 'without CUDA', sep=', ')",
    "jax": "import jax; print(jax.__version__)",
}


def _cuda_of_jax() -> str:
    """JAX has one plugin for each major version of CUDA."""
    names = (str(each.name) for each in importlib.metadata.distributions())
    plugins = (re.fullmatch(r"jax[-_]cuda(\d+)[-_]plugin", name) for name in names)
    majors = sorted({plugin[1] for plugin in plugins if plugin})
    return f"for CUDA {' and '.join(majors)}" if majors else "without CUDA"


def _examine_framework(name: str) -> tuple[str, str | None]:
    """Its version, and any warning. It is imported in another process, in case it crashes."""
    if importlib.util.find_spec(name) is None:
        return "not installed", None
    command = [sys.executable, "-P", "-c", _FRAMEWORKS[name]]
    try:
        ran = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired):
        return "unknown", f"importing {name} did not finish; try it by hand"
    if ran.returncode == 0:
        version = ran.stdout.strip().rpartition("\n")[2]
        return f"{version}, {_cuda_of_jax()}" if name == "jax" else version, None
    cause = ran.stderr.strip().rpartition("\n")[2].replace("; ", ", ")
    if ran.returncode < 0:
        cause = f"it died of signal {-ran.returncode}"
    remedy = f"reinstall {name}"
    if "undefined symbol" in cause:
        remedy = (
            "it met a library of another version than it was built for, so take CUDA's folders "
            f"out of LD_LIBRARY_PATH, or {remedy}"
        )
    return "unknown", f"{name} cannot be imported ({cause}); {remedy}"


def _other_copies(package: Path) -> list[str]:
    found = (Path(folder, "lanewise", "__init__.py") for folder in sys.path)
    copies = dict.fromkeys(each.resolve().parent for each in found if os.path.isfile(each))
    return [
        f"the package in {package} shadows another in {copy}; uninstall one, or change PYTHONPATH"
        for copy in copies
        if copy != package
    ]


def _stale_extension() -> list[str]:
    return [
        f"the package is installed as version {each.version}, but its C library is "
        f"{_core.version}; reinstall lanewise"
        for each in importlib.metadata.distributions(name="lanewise")
        if each.version != _core.version
    ]


def examine() -> tuple[dict[bytes, bytes], list[bytes]]:
    """Facts by name, and warnings in the form "problem; remedy"."""
    package = Path(__file__).resolve().parent
    facts = {"version": platform.python_version(), "file": sys.executable, "package": str(package)}
    warnings = _other_copies(package) + _stale_extension()
    with ThreadPoolExecutor() as pool:
        outcomes = pool.map(_examine_framework, _FRAMEWORKS)
    for name, (version, warning) in zip(_FRAMEWORKS, outcomes, strict=True):
        facts[name] = version
        warnings += [warning] if warning else []
    encoded = {name.encode(): os.fsencode(fact) for name, fact in facts.items()}
    return encoded, list(map(os.fsencode, warnings))
