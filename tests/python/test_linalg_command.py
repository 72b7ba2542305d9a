"""`lanewise linalg`."""

import contextlib
import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pytest

import lanewise as lw
import stand_ins
from memory import needs_peak_memory

la = lw.linalg
PROGRAM = stand_ins.ROOT / "build" / "release" / "cli" / "lanewise"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    if not PROGRAM.exists():
        stand_ins.lacking("program; `make test` builds it")
    monkeypatch.chdir(tmp_path)


def command(words):
    return [PROGRAM, "linalg", *words.split()]


def run(words, *front):
    return subprocess.run([*front, *command(words)], capture_output=True, text=True, timeout=120)


def results(words, a):
    np.save("in.npy", a)
    ran = run(f"{words} in.npy -o out.npz")
    assert (ran.returncode, ran.stdout) == (0, ""), ran.stderr
    with np.load("out.npz") as loaded:
        return dict(loaded), ran.stderr


# The words, the names of the results, and the keywords that mean the same in Python.
DECOMPOSITIONS = [
    ("eig", "eigenvalues eigenvectors", {}),
    ("eigvals", "eigenvalues", {}),
    ("eigh", "eigenvalues eigenvectors", {}),
    ("eigh --lower", "eigenvalues eigenvectors", {"UPLO": "L"}),
    ("eigvalsh", "eigenvalues", {}),
    ("eigvalsh --lower", "eigenvalues", {"UPLO": "L"}),
    ("svd", "U S Vh", {}),
    ("svd --reduced", "U S Vh", {"full_matrices": False}),
    ("svdvals", "S", {}),
    ("qr", "Q R", {}),
    ("qr --complete", "Q R", {"mode": "complete"}),
    ("lu", "P L U", {}),
    ("lu_factor", "lu pivots", {}),
    ("cholesky", "factor", {}),
    ("cholesky --upper", "factor", {"upper": True}),
    ("hessenberg", "H Q", {"calc_q": True}),
    ("schur", "T Z", {}),
    ("schur --complex", "T Z", {"output": "complex"}),
    ("polar", "U P", {}),
    ("polar --left", "U P", {"side": "left"}),
    ("slogdet", "sign logabsdet", {}),
    ("matrix_rank", "rank", {}),
    *((name, name, {}) for name in ["inv", "pinv", "det", "expm", "logm", "sqrtm", "roots"]),
]


@pytest.mark.parametrize(("words", "names", "keywords"), DECOMPOSITIONS)
def test_each_decomposition_gives_python_s_results(rng, words, names, keywords):
    name = words.split()[0]
    a = rng.normal(size=(7, 20, 4, 3 if name in ("svd", "qr", "lu", "polar", "pinv") else 4))
    a += 9 * np.eye(*a.shape[-2:])
    a[3, 5, 1, 0] = np.nan
    got, _ = results(f"{words} --memory 64K", a)
    factors, status = getattr(lw if name == "roots" else la, name)(a, with_status=True, **keywords)
    assert list(got) == [*names.split(), "status"]
    for ours, expected in zip(got.values(), lw.tree.leaves((factors, status)), strict=True):
        np.testing.assert_array_equal(ours, np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    "batch", [(), (0,), (1,), (2000,), (3, 1, 700), (700, 3), (2, 0), (9, 8, 7)]
)
def test_any_batch_in_any_order_is_cut_into_parts(rng, batch):
    a = rng.integers(-9, 9, size=(*batch, 3, 2))
    expected = np.linalg.svd(a, compute_uv=False)
    for stored in a.astype("i1"), a.astype(">f8").copy("F"):
        for memory in "5K", "0.5MiB":
            got, _ = results(f"svdvals --memory={memory}", stored)
            np.testing.assert_allclose(got["S"], expected, atol=1e-13, strict=True)
            np.testing.assert_array_equal(got["status"], np.zeros(batch, "i4"), strict=True)


def test_failed_matrices_are_counted_and_are_no_error():
    a = np.tile(np.eye(2), (5, 30, 1, 1))
    a[3, 7:9], a[4, 0] = 0, np.inf
    got, warnings = results("inv --memory 4K", a)
    assert warnings.splitlines() == [
        "lanewise: warning: 1 of 150 have status 1 (NOT_FINITE), the first at index (4, 0)",
        "lanewise: warning: 2 of 150 have status 3 (SINGULAR), the first at index (3, 7)",
    ]
    assert np.array_equal(np.isnan(got["inv"]).all(axis=(2, 3)), got["status"] != 0)


def test_exit_codes():
    np.save("in.npy", np.ones((5, 300, 200), "u1"))
    np.save("vector.npy", np.ones(5))
    np.savez("in.npz", np.eye(2))
    for words, code, cause in [
        ("", 2, "needs the name"),
        ("eigen in.npy -o out.npz", 2, 'unknown decomposition "eigen"'),
        ("eig -o out.npz", 2, "a file to read"),
        ("eig in.npy", 2, "needs -o"),
        ("eig in.npy -o", 2, "needs -o"),
        ("eig in.npy -o out.npy", 2, "ends in .npz"),
        ("eig in.npy in.npy -o out.npz", 2, "unknown argument"),
        ("eig in.npy -o out.npz --reduced", 2, "unknown argument"),
        ("eig in.npy -o out.npz --memory -1", 2, "such as 64M"),
        ("eig in.npy -o out.npz --memory 4X", 2, "such as 64M"),
        ("eig none.npy -o out.npz", 1, "cannot read none.npy: No such file"),
        ("eig in.npz -o out.npz", 1, "must be a .npy file"),
        ("eig vector.npy -o out.npz", 1, "holds no matrices"),
        ("eig in.npy -o out.npz", 1, "square"),
        ("svd in.npy -o out.npz --memory 1M", 1, "give --memory 9M"),
        ("svd in.npy -o none/out.npz", 1, "cannot write none/out.npz"),
    ]:
        ran = run(words)
        assert (ran.returncode, cause in ran.stderr) == (code, True), (words, ran.stderr)
    assert not os.path.exists("out.npz")


def zeros_file(shape):
    """One that takes no room on the disk."""
    np.lib.format.open_memmap("in.npy", "w+", "f8", shape)


def test_a_full_disk_leaves_the_old_file():
    results("inv", np.eye(2))
    zeros_file((10_000, 2, 2))
    ran = run("qr in.npy -o out.npz", "sh", "-c", 'ulimit -f 200 && exec "$@"', "sh")
    assert (ran.returncode, ran.stderr) == (1, "lanewise: cannot write out.npz: File too large\n")
    assert (list(lw.load("out.npz")), len(os.listdir())) == (["inv", "status"], 2)


@pytest.mark.parametrize("front", [[PROGRAM], [sys.executable, "-m", "lanewise"]])
def test_a_terminal_shows_progress_and_ctrl_c_leaves_the_old_file(front):
    results("inv", np.eye(2))
    zeros_file((10**7, 8, 8))
    terminal, its_other_end = pty.openpty()
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job may ignore it
    process = subprocess.Popen(
        [*front, "linalg", "det", "in.npy", "-o", "out.npz", "--memory", "1M"],
        stderr=its_other_end,
        env=os.environ | {"PYTHONPATH": os.path.dirname(os.path.dirname(lw.__file__))},
    )
    signal.signal(signal.SIGINT, inherited)
    os.close(its_other_end)
    with process, open(terminal, "rb", buffering=0) as screen:
        shown = b""
        while b"left" not in shown:
            shown += screen.read(100)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while more := screen.read(100):
                shown += more
    assert shown.startswith(b"\r[" + b"." * 24 + b"]   0%")
    assert (process.returncode, shown.split(b"\r")[-2]) == (1, b"lanewise: interrupted")
    assert (list(lw.load("out.npz")), len(os.listdir())) == (["inv", "status"], 2)


@needs_peak_memory
@pytest.mark.parametrize(
    ("name", "cap", "count"), [("eigvalsh", 16, 330_000), ("pinv", 8, 5000), ("sqrtm", 8, 1000)]
)
def test_memory_stays_within_the_cap(name, cap, count):
    """The first file is ten times its cap. The others take the most memory for their size."""
    zeros_file((count, 8, 8))
    # A child's peak starts from its parent's, so the parent is a bare interpreter.
    script = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_maxrss >> 10)"""
    words = command(f"{name} in.npy -o out.npz --memory {cap}M")
    ran = stand_ins.run([sys.executable, "-S", "-c", script, *words], {"LANEWISE_NUM_THREADS": 2})
    status, peak = map(int, ran.stdout.split())
    the_program_itself = 6
    assert status == 0
    assert peak <= cap + the_program_itself
    with np.load("out.npz") as loaded:
        assert loaded["status"].shape == (count,)
