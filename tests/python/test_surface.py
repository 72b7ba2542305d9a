"""Nothing public is added, changed or removed by accident."""

import pkgutil

import pytest

import lanewise
import surface


@pytest.mark.parametrize("part", surface.PARTS)
def test_the_surface_is_as_recorded(part, peer):
    if part in surface.BRIDGES:
        peer(part.removeprefix("lanewise."))
    present, recorded = set(surface.lines_of(part)), set(surface.recorded(part))
    assert not recorded - present, (
        "these were promised; edit the record only if all uses still work"
    )
    assert not present - recorded, "if these are to be public for good, run tests/python/surface.py"


def test_every_public_module_is_recorded():
    names = {module.name for module in pkgutil.iter_modules(lanewise.__path__)}
    public = {f"lanewise.{name}" for name in names if not name.startswith("_")}
    assert public <= set(surface.PARTS)


@pytest.mark.parametrize("page", surface.PAGES)
def test_the_reference_is_current(page):
    written = (surface.ROOT / "docs" / page).read_text("utf-8")
    assert written == surface.PAGES[page](), "run tests/python/surface.py"
