# The front door. CMake does the building; everything lands in .venv/ and build/.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/pip" install --quiet --disable-pip-version-check

.PHONY: build test clean configure

.venv/installed: pyproject.toml
	python3 -m venv .venv
	$(PIP) --editable .
	touch $@

configure: .venv/installed
	cmake -S . -B build -DPython3_EXECUTABLE="$(BIN)/python" $(CMAKE_FLAGS)

test: configure
	cmake --build build -j $(JOBS)
	ctest --test-dir build -j $(JOBS) --output-on-failure -LE slow

clean:
	rm -rf build .venv modmill-out
