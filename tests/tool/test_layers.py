"""The shape of the code: who may include whom, and what the libraries expose and call."""

import re
import subprocess

LAYERS = [
    "system",
    "base",
    "kernels",
    "settings",
    "metrics",
    "cells",
    "table",
    "text",
    "schema",
    "history",
    "net",
    "memory",
    "head",
    "learners",
    "learners/boost/fit",
    "learners/boost/update",
    "learners/mann",
    "learners/boost",
    "learners/dual",
    "learners/learnpp",
    "guards",
    "intervals",
    "forecast",
    "store",
    "model",
    "backtest",
    "evolve",
    "explain",
    "export",
]


def includes(folder):
    for path in folder.rglob("*.[ch]"):
        for header in re.findall(r'^\s*#\s*include "(.+?)"', path.read_text(), re.M):
            yield path, header


def symbols(*args):
    listing = subprocess.run(["nm", *args], capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"^[0-9a-f ]+ \w (\w+)", listing, re.M))


def test_a_layer_includes_only_itself_and_those_below(root):
    src = root / "src"
    assert {str(path.parent.relative_to(src)) for path in src.rglob("*.[ch]")} == set(LAYERS)
    for path, header in includes(src):
        below = LAYERS[: LAYERS.index(str(path.parent.relative_to(src))) + 1]
        assert header == "keepfit.h" or header.rpartition("/")[0] in below, (path, header)


def test_the_tool_includes_only_the_public_header(root):
    tool = root / "tool"
    own = {path.resolve() for path in tool.rglob("*.h")}
    for path, header in includes(tool):
        found = {(folder / header).resolve() for folder in (path.parent, tool)}
        assert header == "keepfit.h" or found & own, (path, header)


def test_the_shared_library_exports_the_header_and_no_more(root):
    declared = re.findall(r"^KF_API .*?(kf_\w+)\(", (root / "include/keepfit.h").read_text(), re.M)
    assert symbols("--dynamic", "--defined-only", root / "build/libkeepfit.so") == set(declared)


def test_the_static_library_keeps_to_its_prefix(root):
    defined = symbols("--extern-only", "--defined-only", root / "build/libkeepfit.a")
    assert "kf_train" in defined
    assert {name for name in defined if not name.startswith("kf_")} == set()


def test_the_library_never_prints_exits_or_uses_global_randomness(root):
    called = symbols("--dynamic", "--undefined-only", root / "build/libkeepfit.so")
    assert "free" in called
    assert not called & {"stdout", "stderr", "printf", "puts", "exit", "abort", "rand", "srand"}


def test_only_the_system_layer_includes_headers_of_the_operating_system(root):
    of_c = "assert errno float inttypes limits math stdalign stdarg stdatomic stdbool stddef stdint"
    others = "stdio stdlib string strings time immintrin arm_neon"
    for path in (root / "src").rglob("*.[ch]"):
        included = set(re.findall(r"^#include <(.+)\.h>", path.read_text(), re.M))
        assert path.parent.name == "system" or included <= {*of_c.split(), *others.split()}, path
