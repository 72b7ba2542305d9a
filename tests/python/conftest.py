import importlib
import os
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core

ROOT = Path(__file__).resolve().parents[2]

# Without optimising, PoCL compiles ten times as fast, which is what counts here.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
os.environ.setdefault("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable")
os.environ.setdefault("LANEWISE_CACHE_DIR", str(ROOT / "build" / "kernel_cache"))


@pytest.fixture(params=_core.available_isas())
def isa(request):
    """Runs the test once on each instruction set that this machine has."""
    before = _core.get_isa()
    _core.set_isa(request.param)
    yield request.param
    _core.set_isa(before)


@pytest.fixture
def threads():
    """A function that sets the number of threads until the test ends."""
    before = lw.get_num_threads()
    yield lw.set_num_threads
    lw.set_num_threads(before)


@pytest.fixture
def rng():
    return np.random.default_rng(20261225)


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("LANEWISE_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no public test matrices in {folder}; set LANEWISE_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def peer():
    """Imports a package that CI must have, and that a user need not."""

    def import_peer(name):
        if os.environ.get("LANEWISE_REQUIRE_PEERS"):
            return importlib.import_module(name)
        return pytest.importorskip(name, reason=f"{name} is not installed")

    return import_peer


@pytest.fixture(scope="session")
def torch(peer):
    return peer("torch")


@pytest.fixture(scope="session")
def jax(peer):
    """With float64. XLA's optimiser takes most of the time of a small program, and so is off."""
    module = peer("jax")
    module.config.update("jax_enable_x64", True)
    module.config.update("jax_disable_most_optimizations", True)
    return module


@pytest.fixture
def runs(monkeypatch):
    """A list that grows by one whenever a bridge calls Lanewise."""
    counted, run = [], _core.run_into
    monkeypatch.setattr(_core, "run_into", lambda *args: counted.append(1) or run(*args))
    return counted


@pytest.fixture(scope="session")
def gpu():
    """The name of the GPU to test: LANEWISE_TEST_DEVICE, or else the first. CI must have one."""
    found = [os.environ.get("LANEWISE_TEST_DEVICE"), *lw.devices()[1:]]
    if not any(found):
        give_up = pytest.fail if os.environ.get("LANEWISE_REQUIRE_PEERS") else pytest.skip
        give_up("there is no CUDA or OpenCL device; PoCL will do")
    return next(filter(None, found))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "gpu" in item.fixturenames:
            item.add_marker(pytest.mark.gpu)
