# The front door. CMake does the building: see docs/building.md.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
PYTHON ?= python3

BUILD = cmake --build build --parallel $(JOBS)
IN_CHECKOUT = PYTHONPATH=python KEEPFIT_LIBRARY=build/libkeepfit.so KEEPFIT_TOOL=build/keepfit
MAKEFLAGS += --no-print-directory

.PHONY: all demo test bench measure papers docs site install deb wheel clean build-packages test-packages
.NOTPARALLEL:

all: build/keepfit.pc
	$(BUILD)

# A file that only a configuration which got to its end has written.
build/keepfit.pc:
	cmake --preset release

# Reads DATA and TARGET from the environment, where make puts them.
demo: build-packages all
	@scripts/demo

test: test-packages all .venv/tests.installed
	$(BUILD) --target tests
	ctest --test-dir build --parallel $(JOBS) --output-on-failure --no-tests=error
	.venv/bin/python -m pytest --numprocesses $(JOBS) --dist loadfile

bench: test-packages all .venv/bench.installed .venv/ets.installed
	$(BUILD) --target benchmarks
	$(IN_CHECKOUT) .venv/bin/python -m bench all --jobs $(JOBS) $(if $(QUICK),--quick)

measure: test-packages all .venv/bench.installed
	$(IN_CHECKOUT) .venv/bin/python -m bench tables arrivals drift --system keepfit --seeds 1 \
		--jobs $(JOBS) --tables --results build/measure

papers: test-packages all .venv/bench.installed
	$(IN_CHECKOUT) .venv/bin/python -m bench.papers $(if $(EVOLVE),--evolve)

docs: all
	$(PYTHON) scripts/write_docs.py build/keepfit docs

# The pages keep their places, so that one link serves the repository and the site.
site: all .venv/tests.installed .venv/docs.installed
	rm -rf build/pages && mkdir build/pages
	cp -R *.md LICENSE docs examples include build/pages
	$(IN_CHECKOUT) .venv/bin/mkdocs build --strict

install: all
	cmake --install build --prefix "$(PREFIX)"

deb: all
	cd build && cpack

wheel: build-packages .venv/wheel.installed
	PATH="$(CURDIR)/.venv/bin:$$PATH" scripts/build-wheel build/wheel

clean:
	rm -rf build build-*/ .venv

build-packages test-packages: %-packages:
	@scripts/install-packages $*

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/wheel.installed: | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check auditwheel build patchelf
	touch $@

.venv/cross.installed: | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check cibuildwheel==4.4.0 ziglang==0.17.1
	touch $@

.venv/oldest.installed: pyproject.toml tests/requirements.txt | .venv/bin/pip
	$(PYTHON) -m venv .venv/oldest
	.venv/oldest/bin/pip install --quiet --disable-pip-version-check --no-compile \
		$$(sed -n '/^dependencies/,/^.project.scripts/p' $< | grep -o '"[^" ]*>=[0-9.]*"' | tr -d '"' | sed 's/>=/==/') \
		pandas==2.3.3 python-dateutil==2.9.0.post0 \
		$$(grep -E '^(hypothesis|onnxruntime|polars|pytest)' tests/requirements.txt)
	touch $@

# AutoETS needs an older pandas than the other peers.
.venv/ets.installed: | .venv/bin/pip
	$(PYTHON) -m venv .venv/ets
	.venv/ets/bin/pip install --quiet --disable-pip-version-check statsforecast==2.1.1
	touch $@

.venv/%.installed: %/requirements.txt | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	touch $@
