# The front door. CMake does the building: see docs/building.md.

JOBS ?= $(shell nproc)
BUILD = cmake --build build --parallel $(JOBS)

.PHONY: all clean

all: build/CMakeCache.txt
	$(BUILD)

build/CMakeCache.txt:
	cmake --preset release

clean:
	rm -rf build build-*/
