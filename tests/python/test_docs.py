"""The examples in the manual run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    page.name: examples
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (examples := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_run_in_order(page, peer):
    for name in re.findall(r"^(?:import|from) (torch|jax|mpi4py)\b", "".join(PAGES[page]), re.M):
        peer(name)
    names = {}
    for example in PAGES[page]:
        exec(compile(example, page, "exec"), names)
    assert "lw" in names
