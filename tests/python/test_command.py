"""The `lanewise` command, as `python -m lanewise` and as a program."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
import stand_ins
from stand_ins import build, machine, nvrtc, run

MODULE = [sys.executable, "-m", "lanewise"]
NO_GPU = {
    "LANEWISE_CUDA_DRIVER": "no-such.so",
    "LANEWISE_OPENCL": "no-such.so",
    "LD_LIBRARY_PATH": None,
}


@pytest.fixture
def program():
    path = stand_ins.ROOT / "build" / "release" / "cli" / "lanewise"
    return [path] if path.exists() else stand_ins.lacking("program; `make test` builds it")


def doctor(command, environment):
    ran = run([*command, "doctor", "--json"], environment)
    report = json.loads(ran.stdout)
    assert ran.returncode == any(each["severity"] == "error" for each in report["findings"])
    assert all(each["remedy"] != "unknown" for each in report["findings"])
    return report, "\n".join(each["problem"] for each in report["findings"])


def put(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(source, str):
        path.write_text(source)
    else:
        shutil.copy(source, path)
    return path


def test_usage_and_exit_codes(program):
    for arguments, code in [([], 2), (["--help"], 0), (["nurse"], 2), (["doctor", "-x"], 2)]:
        ran = run(program + arguments, {})
        assert ran.returncode == code
        assert "lanewise doctor [--json]" in (ran.stderr if code else ran.stdout)
    assert run([*MODULE, "nurse"], {}).returncode == 2
    for command in program, MODULE:
        assert run([*command, "--version"], {}).stdout == f"lanewise {lw.__version__}\n"


def test_a_machine_without_a_gpu_is_healthy(program):
    ran = run([*program, "doctor"], NO_GPU | {"LANEWISE_NUM_THREADS": 3})
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "  threads: 3\nlapack:\n" in ran.stdout
    assert "devices:\n  - name: cpu\n    self_test: passed\n" in ran.stdout
    assert "there is no NVIDIA driver" in ran.stdout


def test_a_device_passes_its_self_test(program, gpu):
    report, _ = doctor(program, {})
    assert {each["name"]: each["self_test"] for each in report["devices"]}[gpu] == "passed"


def test_faulty_drivers_and_settings_are_errors(program):
    report, problems = doctor(program, machine(init_error=803) | {"LANEWISE_ISA": "abacus"})
    assert (report["cuda"]["version"], report["system"]["instruction_set"]) == ("13.0", "unknown")
    assert "kernel module" in problems
    assert "abacus" in problems


def test_every_toolkit_is_found_and_judged(program, tmp_path):
    def toolkit(folder, version, architectures=(61, 90)):
        return put(nvrtc(version, architectures), tmp_path / folder / "libnvrtc.so.12")

    expected = {
        toolkit("home[1]/lib64", "12.91"): ("CUDA_HOME", "not used: a newer one serves"),
        toolkit("conda/targets/x86_64-linux/lib", "12.92"): ("conda", "used"),
        toolkit("path/lib", "12.92"): ("PATH", "not used: the same version was found earlier"),
        toolkit("venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib", "12.93", (70, 90)): (
            "pip",
            "not used: it serves sm_70 and later",
        ),
        put(nvrtc(), tmp_path / "loader" / "libnvrtc.so.13"): (
            "LD_LIBRARY_PATH",
            "not used: it needs a driver for CUDA 13",
        ),
        put("no library", tmp_path / "loader" / "libnvrtc.so.11.2"): (
            "LD_LIBRARY_PATH",
            "not used: it cannot be loaded: file too short",
        ),
    }
    (tmp_path / "path" / "bin").mkdir()
    (tmp_path / "loader" / "libnvrtc.so.12").symlink_to("nowhere")
    places = {
        "LANEWISE_CUDA_PATH": None,
        "CUDA_HOME": tmp_path / "home[1]",
        "CONDA_PREFIX": tmp_path / "conda",
        "VIRTUAL_ENV": tmp_path / "venv",
        "PATH": tmp_path / "path" / "bin",
        "LD_LIBRARY_PATH": tmp_path / "loader",
    }
    report, problems = doctor(program, machine(version=12020, architecture=61) | places)
    found = {Path(t["nvrtc"]): (t["found_by"], t["cuda:0"]) for t in report["cuda"]["toolkits"]}
    assert {path: found.get(path) for path in expected} == expected
    assert "libnvrtc.so.12 is of no use, as it is a link to nothing" in problems
    # The stand-in's kernels do nothing, which the self-test must notice.
    assert report["devices"][1].items() >= {("version", "sm_61"), ("self_test", "failed")}


def test_dead_paths_and_other_copies_are_flagged(program, tmp_path):
    put("#!/bin/sh", tmp_path / "lanewise").chmod(0o755)
    old = build('const char *lw_version(void) { return "0.0.1"; }', "liblanewise.so.0")
    places = {
        "CUDA_HOME": '/no/"such"\\é\udcff',
        "PATH": f"/no/bin:/no/cuda/bin:{tmp_path}",
        "LD_LIBRARY_PATH": old.parent,
    }
    _, problems = doctor(program, NO_GPU | places)
    assert 'CUDA_HOME names /no/"such"\\é?, which does not exist' in problems
    assert "/no/cuda/bin" in problems
    assert "/no/bin" not in problems
    assert f"{tmp_path}/lanewise, which shadows this one" in problems
    assert f"{old} is version 0.0.1" in problems

    broken = build("int absent(void); int f(void) { return absent(); }", "liblanewise.so.0")
    _, problems = doctor(program, NO_GPU | {"LD_LIBRARY_PATH": broken.parent, "PATH": ""})
    assert "undefined symbol: absent" in problems


def test_python_adds_its_frameworks_and_survives_them(tmp_path):
    put("import os; os.kill(os.getpid(), 9)", tmp_path / "jax.py")
    put("raise ImportError('libc10.so: undefined symbol: f')", tmp_path / "torch.py")
    put("", tmp_path / "lanewise" / "__init__.py")
    put("Name: lanewise\nVersion: 0.0.1", tmp_path / "lanewise-0.0.1.dist-info" / "METADATA")
    wheel = put(nvrtc(), tmp_path / "nvidia" / "cu13" / "lib" / "libnvrtc.so.13")
    environment = NO_GPU | {"PYTHONPATH": f"{Path(lw.__file__).parents[1]}:{tmp_path}"}
    report, problems = doctor(MODULE, environment)
    assert report["python"].items() >= {("numpy", np.__version__), ("torch", "unknown")}
    assert "jax cannot be imported (it died of signal 9)" in problems
    assert "undefined symbol: f" in problems
    assert f"shadows another in {tmp_path}" in problems
    assert "installed as version 0.0.1" in problems
    assert {t["nvrtc"]: t["found_by"] for t in report["cuda"]["toolkits"]}[str(wheel)] == "pip"

    put("class version: cuda = '12.6'\n__version__ = '2.9'", tmp_path / "torch.py")
    put("__version__ = '0.8'", tmp_path / "jax.py")
    put("Name: jax-cuda11-plugin\nVersion: 1", tmp_path / "plugin-1.dist-info" / "METADATA")
    report, _ = doctor(MODULE, environment)
    assert report["python"]["torch"] == "2.9, for CUDA 12.6"
    assert report["python"]["jax"].startswith("0.8, for CUDA 11")
