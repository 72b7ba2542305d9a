"""`lanewise run` and `lanewise inspect`."""

import os

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core
from program_files import VERSION_1, File
from test_program_format import in_numpy

VECTOR = lw.Spec((lw.Dim("n", min=1),), lw.float64)


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs in a temporary folder, and gives the exit code, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return _core.run_command(tuple(map(os.fsencode, arguments)), b"", None), *capfd.readouterr()

    return run


def test_run_writes_each_output_under_its_name(command, rng):
    a = rng.standard_normal((9, 3, 3))
    np.save("a.npy", np.asfortranarray(a))
    assert command("run", VERSION_1, "a.npy", "-o", "out.npz") == (0, "", "")
    with np.load("out.npz") as found:
        assert sorted(found) == sorted(in_numpy(a))
        for name, wanted in in_numpy(a).items():
            np.testing.assert_allclose(found[name], wanted, rtol=1e-12)


def test_inputs_come_by_position_or_by_name(command):
    lw.export(lambda x, more: x - more["y"], [VECTOR, {"y": VECTOR}]).save("f.lw")
    np.save("x.npy", [5.0])
    np.save("y.npy", [2.0])
    np.savez("both.npz", **{"more.y": [2.0], "x": [5.0]})
    for inputs, output in [(["x.npy", "y.npy"], "one.npy"), (["both.npz"], "two.npy")]:
        assert command("run", "f.lw", "-o", output, *inputs)[0] == 0
        assert np.load(output).tolist() == [3]


def test_a_lone_input_is_picked_by_name_from_among_others(command):
    lw.export(lambda x: -x, [VECTOR]).save("f.lw")
    np.savez("several.npz", status=[0], x=[5.0])
    np.savez("lone.npz", [5.0])
    for name in ["several", "lone"]:
        assert command("run", "f.lw", f"{name}.npz", "-o", f"{name}.npy")[0] == 0
        assert np.load(f"{name}.npy").tolist() == [-5]


def test_verify(command, tmp_path):
    assert command("run", "--verify", VERSION_1)[:2] == (
        0,
        "2 of 2 samples give their stored outputs\n",
    )
    file = File(VERSION_1.read_bytes())
    file.nodes("imag")[0][0] = "real"
    (tmp_path / "changed.lw").write_bytes(file.to_bytes())
    code, _, errors = command("run", "changed.lw", "--verify")
    assert code == 1 and 'in sample 0, output "mixed" differs by' in errors


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("run", 2, "needs a program"),
        ("run f.lw x.npy", 2, "needs -o"),
        ("run f.lw x.npy --verify", 2, "needs -o"),
        ("run f.lw x.npy -o", 2, "-o takes one path"),
        ("run f.lw x.npy -o out.txt", 2, "must end in .npy"),
        ("run f.lw --fast", 2, 'unknown argument "--fast"'),
        ("run f.lw --verify", 1, "no samples"),
        ("run f.lw -o out.npz", 1, "takes 1 input, but is given 0"),
        ("run f.lw x.npy -o out.npz", 1, "must be float64 of shape (n,), but is int64"),
        ("run f.lw gone.npy -o out.npz", 1, "gone.npy"),
        ("run x.npy -o out.npz", 1, "no program"),
        ("inspect", 2, "takes one file"),
        ("inspect -v f.lw", 2, "unknown argument"),
        ("inspect gone.lw", 1, "gone.lw"),
        ("inspect cut.lw", 1, "cut.lw"),
    ],
)
def test_what_goes_wrong_is_said(command, tmp_path, arguments, code, cause):
    lw.export(lw.sin, [VECTOR]).save("f.lw")
    np.save("x.npy", [1])
    (tmp_path / "cut.lw").write_bytes(VERSION_1.read_bytes()[:-1])
    found, output, errors = command(*arguments.split())
    assert (found, output) == (code, "") and cause in errors
    assert not (tmp_path / "out.npz").exists()


def test_inspect_shows_a_program(command):
    lines = [" ".join(line.split()) for line in command("inspect", VERSION_1)[1].splitlines()]
    assert lines[:3] == ["program: version 1 of the format", "inputs:", "a float64 (b, 3, 3)"]
    assert {"mixed float64 (b, 3)", "0 <= b <= 4096", "samples: 2"} < {*lines}
    start = lines.index("group preloaded: 4 arrays, 55 bytes")
    assert lines[start + 1] == "mix.phase complex128 ()"
    assert lines[start + 5 :][:2] == ["group embeddings: 1 array, 96 bytes", "table float64 (4, 3)"]


def test_inspect_lists_arrays(command):
    arrays = {"a": np.ones((2, 3), np.float32), "long\x1b[2J": np.array(1j)}
    np.save("f.npy", arrays["a"])
    np.savez_compressed("f.npz", **arrays)
    lw.save("f.safetensors", arrays)
    assert command("inspect", "f.npy")[1] == "npy: 1 array, 24 bytes\n  float32 (2, 3)\n"
    for kind in ("npz", "safetensors"):
        lines = [line.split() for line in command("inspect", f"f.{kind}")[1].splitlines()]
        assert lines == [
            [f"{kind}:", "2", "arrays,", "40", "bytes"],
            ["a", "float32", "(2,", "3)"],
            ["long\\x1b[2J", "complex128", "()"],
        ]
