"""Threads that teach one estimator take turns, so that none overwrites what another has learned.

The locks live outside the estimators, which are pickled, cloned and compared by their attributes.
"""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

_locks: weakref.WeakKeyDictionary[object, Any] = weakref.WeakKeyDictionary()

# A forked child lacks the thread that may hold a lock.
if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(after_in_child=_locks.clear)


def in_turn(method: Method) -> Method:
    @functools.wraps(method)
    def locked(self: object, *arguments: Any, **keywords: Any) -> Any:
        with _locks.setdefault(self, threading.RLock()):
            return method(self, *arguments, **keywords)

    return cast(Method, locked)
