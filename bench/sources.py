"""Finds the code and the constants that a measurement rests on.

A protocol and a peer's parameters are code, so the cache is keyed by that code. A key of whole
files would run the peers again for each edit of a goal or a caption.
"""

import functools
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any


@functools.cache
def source_of(definition: Any) -> str:
    return inspect.getsource(definition)


def named_in(definition: Any, package: str) -> Iterator[Any]:
    """The globals that its source names, as `name` or as `module.name`."""
    scope = vars(sys.modules[definition.__module__])
    for name, member in re.findall(r"\b(\w+)(?:\.(\w+))?", source_of(definition)):
        found = scope.get(name)
        is_ours = inspect.ismodule(found) and found.__name__.partition(".")[0] == package
        yield getattr(found, member, None) if is_ours else found


def sources(roots: list[Any], without: Iterable[Any] = (), package: str = "bench") -> list[str]:
    """The text of all that `roots` lead to within `package`. It does not enter `without`."""
    seen = {id(thing) for thing in without}

    def visit(thing: Any) -> Iterator[str]:
        if isinstance(thing, str | int | float):
            yield repr(thing)
        elif isinstance(thing, list | tuple):
            for member in thing:
                yield from visit(member)
        elif isinstance(thing, dict) and id(thing) not in seen:
            yield from visit(list(thing.items()))
        elif is_defined_in(thing, package) and id(thing) not in seen:
            seen.add(id(thing))
            yield source_of(thing)
            yield from visit(list(named_in(thing, package)))

    return list(visit(roots))


def is_defined_in(thing: Any, package: str) -> bool:
    is_definition = inspect.isfunction(thing) or inspect.isclass(thing)
    return is_definition and thing.__module__.partition(".")[0] == package
