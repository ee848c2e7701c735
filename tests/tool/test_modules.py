"""The files of a folder depend on each other in one direction only."""

import re
from graphlib import TopologicalSorter


def test_the_model_has_no_circle(root):
    """A module is a source and its header. It needs those that it includes or calls."""
    sources = {}
    for path in (root / "src/model").iterdir():
        code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
        sources[path.stem] = sources.get(path.stem, "") + code
    definition = r"^\w[^;{}()\n]*\b(kf_\w+)\([^;{}]*\) \{"
    home = {name: stem for stem in sources for name in re.findall(definition, sources[stem], re.M)}
    assert home["kf_update"] == "update"
    needs = {}
    for stem, code in sources.items():
        called = {home[name] for name in re.findall(r"(kf_\w+)\(", code) if name in home}
        needs[stem] = {*called, *re.findall(r'#include "model/(\w+)\.h"', code)} - {stem}
    assert len(list(TopologicalSorter(needs).static_order())) == len(sources)
