"""A distributed Trainer and the digits example, on one rank and on two."""

import re
import runpy
import sys

import pytest

from conftest import ROOT
from ranks import launch


def accuracies(printed):
    return {level: float(x) for level, x in re.findall(r"(O\d) accuracy: (\S+)", printed)}


@pytest.fixture(scope="module")
def two_ranks(peer):
    peer("sklearn")
    return launch(peer, 2, ROOT / "tests" / "python" / "trainer_on_ranks.py").stdout


def test_two_ranks_match_one_process_and_skip_together(two_ranks):
    assert sorted(re.findall(r"rank (\d) matches one process", two_ranks)) == ["0", "1"]


def test_digits_on_two_ranks(two_ranks):
    assert accuracies(two_ranks)["O2"] >= 0.95


def test_digits_on_one_rank(peer, monkeypatch, capsys):
    peer("sklearn")
    monkeypatch.setattr(sys, "argv", ["digits.py", "O0", "O2"])
    runpy.run_path(str(ROOT / "examples" / "digits.py"), run_name="__main__")
    found = accuracies(capsys.readouterr().out)
    assert found["O0"] >= 0.95 and found["O2"] >= 0.95
