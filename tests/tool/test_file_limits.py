"""Input past a limit of docs/files.md is refused, under a cap on memory and processor time."""

import gzip
import resource
from pathlib import Path

import pytest

MEGABYTE = 1 << 20


def wide(columns):
    names = ",".join(f"c{j}" for j in range(1, columns))
    return f"y,{names}\n" + ",".join("1" * columns) + "\n"


def attributes(count):
    return "@relation r\n" + "".join(f"@attribute c{j} real\n" for j in range(count)) + "@data\n"


CASES = {
    "columns": (lambda: wide(100_001), "100000 columns"),
    "field": (lambda: "y,a\n1," + "x" * (MEGABYTE + 1), "longer than 1 MB"),
    "open quote": (lambda: 'y,a\n1,"x\n' + "2,y\n" * MEGABYTE, "quote is not closed"),
    "line": (lambda: "y,a\n" + "1" * (17 * MEGABYTE), "longer than 16 MB"),
    "row": (lambda: "y,a\n" + ('"' + "x" * 1_000_000 + '\n",') * 18, "longer than 16 MB"),
    "classes": (lambda: "y,a\n" + "".join(f"c{i},1\n" for i in range(2001)), "2000 classes"),
    "libsvm index": (lambda: "1 4000000000000000000000:1\n", "index is above 99998"),
    "libsvm cells": (lambda: "1 99998:1\n" * 5001, "500000000 cells"),
    "arff columns": (lambda: attributes(100_001), "100000 columns"),
    "arff field": (lambda: attributes(1) + "x" * (MEGABYTE + 1), "longer than 1 MB"),
    "bomb of sparse rows": (lambda: attributes(1000) + "{}\n" * 100_000, "more than 200 times"),
    "bomb of short rows": (lambda: wide(2000) + "1,2\n" + "1\n" * 100_000, "more than 200 times"),
    "bomb of rows": (lambda: bomb(b"1,2\n"), "expands more than 200 times"),
    "bomb of nothing": (lambda: bomb(b"\n"), "expands more than 200 times"),
    "bomb of one line": (lambda: bomb(b"x"), "the limit"),
}


def bomb(text):
    """About 4 MB, which hold 4 GB."""
    return gzip.compress(b"y,a\n") + gzip.compress(text * (4 * MEGABYTE // len(text))) * 1000


@pytest.fixture(scope="module")
def caps(keepfit):
    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        if not keepfit.is_sanitized:  # which reserves terabytes
            resource.setrlimit(resource.RLIMIT_AS, (512 * MEGABYTE, 512 * MEGABYTE))

    return apply


@pytest.mark.parametrize("case", CASES)
def test_refused(keepfit, caps, case):
    make, message = CASES[case]
    content = make()
    Path("data").write_bytes(content if isinstance(content, bytes) else content.encode())
    done = keepfit("train", "data", "--target", "y", "-o", "model.kf", status=1, preexec_fn=caps)
    assert message in done.stderr


def test_input_at_the_limits_is_read(keepfit, regressor):
    spare = range(100_000 - 5)
    names = ["a", "b", "colour", "noise", "note", *(f"c{j}" for j in spare)]
    row = ["1", "2", "red", "3", "x" * MEGABYTE, *("0" for _ in spare)]
    Path("data").write_text(",".join(names) + "\n" + ",".join(row))
    assert "x" * MEGABYTE in keepfit("predict", regressor, "data", "--keep", "note").stdout
