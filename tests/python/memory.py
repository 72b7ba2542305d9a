"""The peak memory of a program, measured in an interpreter of its own."""

import subprocess
import sys

import pytest

needs_peak_memory = pytest.mark.skipif(
    sys.platform != "linux", reason="reads the peak memory as Linux reports it"
)


def peak_megabytes(program, setup=""):
    """How far the program raises the peak above where the imports and the setup left it."""
    script = f"""
import numpy as np, lanewise as lw
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
{setup}
before = peak()
{program}
print((peak() - before) / 1024)
"""
    return float(
        subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE).stdout
    )
