# Thin wrappers over the CMake presets.
JOBS ?= $(shell nproc)
PYTHON ?= python3
FUZZ_SECONDS ?= 600
export PYTHON
VENV := $(CURDIR)/build/venv/bin
# Passed through the environment, so that the shell never parses a file's name.
override FILE := $(value FILE)
override VARIABLE := $(value VARIABLE)
export FILE VARIABLE
# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR ?= $(CURDIR)
export CCACHE_NOHASHDIR ?= true

.PHONY: all setup configure environment python demo smooth test bench bench-ranks bench-gridtools bench-peers lint checked check-install fuzz

all: configure
	cmake --build --preset release -j $(JOBS)

setup:
	scripts/install-packages build

configure: setup
	cmake --preset release

environment: setup
	scripts/install-python test

python: environment
	cmake --preset release -DSQUALL_PYTHON=ON -DPython_EXECUTABLE="$(VENV)/python"
	cmake --build --preset release -j $(JOBS)

demo: configure
	cmake --build --preset release -j $(JOBS) --target squall_command
	build/bin/squall run density-current --precision f32 --output build/demo

smooth: configure
	cmake --build --preset release -j $(JOBS) --target smooth
	build/bin/smooth --output build/smoothed $${FILE:+-- "$$FILE" $${VARIABLE:+"$$VARIABLE"}}

test: python
	ctest --preset release -j $(JOBS)
	PYTHONPATH="$(CURDIR)/build/python" "$(VENV)/python" -m pytest -q -n $(JOBS)

bench: all
	build/bin/squall bench

bench-ranks: all
	for ranks in $$(seq $(JOBS)); do mpirun --use-hwthread-cpus -n $$ranks build/bin/squall-ranks || exit; done

bench-gridtools: environment
	"$(VENV)/python" -m pip install --quiet --upgrade --target build/peers gridtools-cpp==2.3.9
	cmake --preset release -DSQUALL_GRIDTOOLS_INCLUDE="$(CURDIR)/build/peers/gridtools_cpp/data/include"
	cmake --build --preset release -j $(JOBS) --target squall-gridtools
	build/bin/squall-gridtools bench

bench-peers: python
	scripts/install-python peers
	PYTHONPATH="$(CURDIR)/build/python" "$(VENV)/python" bench/peers/compare.py
	PYTHONPATH="$(CURDIR)/build/python" "$(VENV)/python" bench/peers/latency.py
	PYTHONPATH="$(CURDIR)/build/python" "$(VENV)/python" bench/peers/vortex_files.py

lint: python
	scripts/install-packages lint
	scripts/install-python lint
	scripts/lint $(JOBS)

checked: environment
	cmake --preset checked -DSQUALL_PYTHON=ON -DPython_EXECUTABLE="$(VENV)/python"
	cmake --build --preset checked -j $(JOBS)
	ctest --preset checked -j $(JOBS)
	scripts/sanitized-python -m pytest -q -n $(JOBS)

check-install: python
	scripts/install-packages consumer
	scripts/check-install $(JOBS)

fuzz: environment
	scripts/install-packages fuzz
	scripts/fuzz $(FUZZ_SECONDS) $(JOBS)
