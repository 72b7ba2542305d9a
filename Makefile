# Every target does its own set-up, in .venv and build/. It needs a C compiler and Python 3.11+.

PYTHON ?= python3
VENV_FLAGS ?=
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test bench gpu python clean

demo: python
	@"$(BIN)/python" examples/terrain_normals.py

test: python
	"$(BIN)/cmake" --build build/release
	"$(BIN)/ctest" --test-dir build/release --output-on-failure --parallel 2
	"$(BIN)/python" -m pytest

bench: python
	"$(BIN)/python" bench/run.py

# On the first GPU, or on the one that LANEWISE_TEST_DEVICE names. The peers that it is timed against
# are those that .venv can import: see docs/gpu.md.
gpu: python
	"$(BIN)/python" -m lanewise doctor
	"$(BIN)/python" -c 'import lanewise as lw, sys; sys.exit(not lw.devices()[1:] and "There is no GPU.")'
	"$(BIN)/python" -m pytest -m gpu
	"$(BIN)/python" bench/gpu.py

# Builds the extension beside its Python files, which .venv imports in place.
python: build/release/build.ninja
	@"$(BIN)/cmake" --build build/release --target core

build/release/build.ninja: $(VENV)/ready CMakePresets.json
	"$(BIN)/cmake" --preset release -DPython_EXECUTABLE="$(BIN)/python"
	@touch $@

$(VENV)/ready: requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	    { echo "Lanewise needs Python 3.11 or later; try: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	"$(BIN)/python" -m pip install --quiet -r requirements-dev.txt
	@echo "$(CURDIR)/python" > \
	    "$$("$(BIN)/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/lanewise.pth"
	@touch $@

clean:
	rm -rf build dist $(VENV) python/lanewise/*.so
