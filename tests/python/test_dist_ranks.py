"""Real jobs of several ranks, on this machine."""

import functools
import os
import re
import runpy
import subprocess

import pytest

import rank_checks
from conftest import ROOT
from ranks import launch, launch_command, mpi_program


@pytest.fixture(scope="module")
def job(peer):
    """All the checks share one launch for each size."""
    return functools.cache(lambda size: launch(peer, size, rank_checks.__file__, check=False))


@pytest.mark.parametrize("name", rank_checks.CHECKS)
@pytest.mark.parametrize("size", [2, 3])
def test_ranks_match_one_process(job, size, name):
    assert f"{name} on {size}" in job(size).stdout, job(size).stderr


@pytest.mark.parametrize("size", [2, 3])
def test_a_job_ends_cleanly(job, size):
    assert job(size).returncode == 0, job(size).stderr


def test_device_arrays_pass_through_the_host(peer, gpu):
    done = launch(peer, 2, rank_checks.__file__, gpu)
    assert f"{gpu} on rank 0" in done.stdout
    assert f"{gpu} on rank 1" in done.stdout


def run_two(peer, text, check=True):
    start = "import sys, time\nimport lanewise as lw\nfrom lanewise import dist\n"
    return launch(peer, 2, "-c", start + text, check=check)


def test_a_rank_that_raises_ends_the_job(peer):
    program = """
dist.init()
if dist.rank() == 1:
    raise KeyError("no such shard")
time.sleep(100)
print("went on")
"""
    done = run_two(peer, program, check=False)
    assert done.returncode != 0
    assert "Rank 1 of 2 failed: KeyError: 'no such shard'" in done.stderr
    assert "went on" not in done.stdout


def test_a_rank_that_leaves_early_fails_those_that_wait_for_it(peer):
    program = """
dist.init()
if dist.rank() == 1:
    sys.exit()
dist.all_reduce(1.0)
"""
    done = run_two(peer, program, check=False)
    assert done.returncode != 0
    assert "rank 0 calls all_reduce on float64 (), but rank 1 has finished" in done.stderr


def test_a_program_may_choose_the_communicator_and_end_mpi_itself(peer):
    program = """
from mpi4py import MPI

def refusal(f):
    try:
        f()
    except (TypeError, ValueError) as error:
        return str(error)

assert "call lw.dist.init() first" in refusal(lambda: dist.all_reduce(1))
assert "needs an mpi4py communicator" in refusal(lambda: dist.init("world"))
backward = MPI.COMM_WORLD.Split(0, -MPI.COMM_WORLD.rank)
dist.init(backward)
assert "another communicator" in refusal(lambda: dist.init(MPI.COMM_SELF))
assert dist.all_gather(lw.asarray([MPI.COMM_WORLD.rank])).tolist() == [1, 0]
MPI.Finalize()
"""
    run_two(peer, program)


@pytest.mark.thorough
def test_counts_past_an_int(peer):
    program = """
dist.init()
count = 2**31 + 5
own = lw.broadcast_to(lw.asarray(1 + dist.rank(), dtype=lw.uint8), (count,))
x = dist.all_gather(own[:3] if dist.rank() else own)
assert x.shape == (count + 3,) and x[:count].min() == x[:count].max() == 1 and x[count:].min() == 2
del x
x = dist.broadcast(own, 1)
assert x.min() == x.max() == 2
"""
    run_two(peer, program)


def test_the_c_example_runs_on_two_ranks(peer, tmp_path):
    mpicc, folder = mpi_program(peer, "mpicc"), ROOT / "build/release"
    if not (folder / "liblanewise.so").exists():
        give_up = pytest.fail if os.environ.get("LANEWISE_REQUIRE_PEERS") else pytest.skip
        give_up("the C library has not been built; run make")
    source, program = ROOT / "examples/c/ranks.c", tmp_path / "ranks"
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
    library = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-llanewise"]
    subprocess.run([mpicc, *flags, source, *library, "-o", program], check=True, timeout=120)
    assert launch_command(peer, 2, program).stdout.endswith(
        "slope 3.0000, offset -1.0000; summed over the ranks 6.0000, -2.0000; mean of x^2 0.8000\n"
    )


@pytest.mark.parametrize("size", [1, 2])
def test_the_embeddings_example_learns(request, capsys, size):
    script = ROOT / "examples/embeddings.py"
    if size == 1:
        runpy.run_path(str(script), run_name="__main__")
        output = capsys.readouterr().out
    else:
        output = launch(request.getfixturevalue("peer"), size, script).stdout
    found = {label: float(number) for label, number in re.findall(r"(.*): (\S+)", output)}
    assert found["steps"] == 300
    assert found["accuracy before"] < 0.6 < 0.97 < found["accuracy after"]
