"""The examples in the manual run, and its links and paths lead somewhere."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from conftest import ROOT

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)


def blocks(page, language):
    found = FENCED.findall(PAGES[page].read_text("utf-8"))
    return [code for given, code in found if given == language]


def prose(path):
    return FENCED.sub("", path.read_text("utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_examples_of_a_page_run_in_order(page, peer, tmp_path, monkeypatch):
    examples = blocks(page, "python")
    for name in re.findall(r"^(?:import|from) (torch|jax|mpi4py)\b", "".join(examples), re.M):
        peer(name)
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples:
        exec(compile(example, page, "exec"), names)
    assert "lw" in names


def test_the_example_of_the_command_runs(tmp_path):
    np.save(tmp_path / "tensors.npy", np.diag([3.0, 2.0])[None])
    (line,) = blocks("command.md", "sh")
    subprocess.run([sys.executable, "-m", *shlex.split(line)], cwd=tmp_path, check=True)
    with np.load(tmp_path / "spectra.npz") as results:
        assert results["eigenvalues"].tolist() == [[2, 3]]


def test_no_code_escapes_its_test():
    """The C tests run one block of a page. That of architecture.md is for a kernel yet to come."""
    fences = {
        kind for page in PAGES.values() for kind, _ in FENCED.findall(page.read_text("utf-8"))
    }
    assert fences <= {"python", "c", "sh", "json", "text"}
    included = re.findall(r'"manual/(.*)\.c"', (ROOT / "tests/c/test_manual.c").read_text())
    in_c = [page for page in PAGES for _ in blocks(page, "c")]
    assert sorted(in_c) == sorted([*included, "c.md", "architecture.md"])


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths_lead_somewhere(page):
    path = PAGES[page]
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(path)):
        target = path.parent / name if name else path
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)
    folders = "src|tests|bench|examples|include|python|cli|cmake|.ci"
    for pattern in re.findall(rf"(?:`|`python )((?:{folders})/[\w./*-]+)", prose(path)):
        assert list(ROOT.glob(pattern)), pattern
