"""The examples that draw plots run, and find what they should."""

import re
import runpy
import sys

import pytest

from conftest import ROOT


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the numbers that an example prints, by their labels."""

    def run_example(name):
        script, plot = ROOT / "examples" / f"{name}.py", tmp_path / "plot.png"
        monkeypatch.syspath_prepend(script.parent)
        monkeypatch.setattr(sys, "argv", [str(script), str(plot)])
        runpy.run_path(str(script), run_name="__main__")
        assert plot.read_bytes().startswith(b"\x89PNG")
        lines = re.findall(r"^(.*): (\d\S*)", capsys.readouterr().out, re.MULTILINE)
        return {label: float(number) for label, number in lines}

    return run_example


def test_sunspot_poles(run):
    assert 10 < run("sunspot_poles")["median cycle length"] < 12


def test_filter_fit(run):
    found = run("filter_fit")
    assert found["held radius"] < 0.81 < 0.85 < found["free radius"]
    assert found["free error"] < found["held error"] < 0.1


def test_quasi_energies(run):
    assert run("quasi_energies")["largest difference from the closed form"] < 1e-7
