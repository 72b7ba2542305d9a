"""Stand-ins for NVIDIA's libraries, built from tests/stand_ins, and the real toolkit's place."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# In a child, number("launches").value reads or sets one of the driver's numbers.
PRELUDE = """
import ctypes, os, sys, numpy as np, lanewise as lw
def number(name):
    find = ctypes.CDLL(os.environ["LANEWISE_CUDA_DRIVER"]).stand_in
    find.restype = ctypes.POINTER(ctypes.c_long)
    return find(name.encode()).contents
"""


def lacking(what):
    """Skips the test, except where everything is meant to be installed."""
    (pytest.fail if os.environ.get("LANEWISE_REQUIRE_PEERS") else pytest.skip)(
        f"there is no {what}"
    )


def compile_c(*arguments):
    command = ["cc", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


@functools.cache
def build(source, name, *flags):
    """A library in a folder of its own. `source` is a file of tests/stand_ins, or else C."""
    folder = Path(tempfile.mkdtemp(prefix="stand-in-")).resolve()
    atexit.register(shutil.rmtree, folder)
    file = ROOT / "tests" / "stand_ins" / source if source.endswith(".c") else folder / "text.c"
    if not file.exists():
        file.write_text(source)
    compile_c("-shared", "-fPIC", *flags, file, "-o", folder / name)
    return folder / name


def driver(*flags):
    return build("cuda.c", "libcuda.so.1", *flags)


def nvrtc(version="13.0", architectures=(75, 80, 90)):
    flags = f"-DVERSION={version.replace('.', ',')}", f"-DARCHITECTURES={str(architectures)[1:-1]}"
    return build("nvrtc.c", f"libnvrtc.so.{version.partition('.')[0]}", *flags)


def machine(*toolkits, **numbers):
    """The environment of a machine with the stand-in driver, these toolkits and no OpenCL."""
    return {
        "LANEWISE_CUDA_DRIVER": driver(),
        "LANEWISE_CUDA_PATH": ":".join(str(each.parent) for each in toolkits or [nvrtc()]),
        "LANEWISE_OPENCL": "no-such-library.so",
        "LANEWISE_CACHE_DIR": "",
    } | {f"STAND_IN_{name}": value for name, value in numbers.items()}


def run(command, environment):
    """A finished process. None in `environment` unsets a variable."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("LANEWISE", "CUDA_VIS"))}
    chosen = {k: str(v) for k, v in (inherited | environment).items() if v is not None}
    return subprocess.run(command, env=chosen, capture_output=True, text=True, timeout=120)


def run_python(program, environment):
    """The lines that a fresh interpreter prints."""
    ran = run([sys.executable, "-c", PRELUDE + program], environment)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.splitlines()


def cuda_headers():
    """The folder with cuda.h and nvrtc.h: a toolkit's, or that of NVIDIA's wheels."""
    roots = [os.environ.get("CUDA_HOME", ""), "/usr/local/cuda"]
    for root in roots + [f"{folder}/nvidia/cu13" for folder in sys.path]:
        if all(Path(root, "include", name).exists() for name in ("cuda.h", "nvrtc.h")):
            return Path(root, "include")
    return lacking("cuda.h; pip install nvidia-cuda-runtime nvidia-cuda-nvrtc")
