# Thin wrappers over the CMake presets.
JOBS ?= $(shell nproc)
# Passed through the environment, so that the shell never parses a file's name.
override FILE := $(value FILE)
override VARIABLE := $(value VARIABLE)
export FILE VARIABLE
# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR ?= $(CURDIR)
export CCACHE_NOHASHDIR ?= true

.PHONY: all setup configure demo test bench bench-gridtools lint checked

all: configure
	cmake --build --preset release -j $(JOBS)

setup:
	scripts/install-packages build

configure: setup
	cmake --preset release

demo: configure
	cmake --build --preset release -j $(JOBS) --target smooth
	build/bin/smooth --output build/demo $${FILE:+-- "$$FILE" $${VARIABLE:+"$$VARIABLE"}}

test: all
	ctest --preset release -j $(JOBS)

bench: all
	build/bin/squall bench

bench-gridtools: setup
	scripts/install-packages peers
	python3 -m pip install --quiet --upgrade --target build/peers gridtools-cpp==2.3.9
	cmake --preset release -DSQUALL_GRIDTOOLS_INCLUDE="$(CURDIR)/build/peers/gridtools_cpp/data/include"
	cmake --build --preset release -j $(JOBS) --target squall-gridtools
	build/bin/squall-gridtools bench

lint: configure
	scripts/install-packages lint
	scripts/lint $(JOBS)

checked: setup
	cmake --preset checked
	cmake --build --preset checked -j $(JOBS)
	ctest --preset checked -j $(JOBS)
