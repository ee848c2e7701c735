"""Every block of the README, the start and the guides runs as written, in order."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/start.md", *sorted(ROOT.glob("docs/guides/*.md"))]
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def blocks(page):
    """`make test` is what runs this, and `make demo` has a test of its own."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(kind, code) for kind, code in found if not code.startswith("make demo")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(page, run_python, tmp_path):
    run_python(ROOT / "examples/make_samples.py")
    environment = os.environ | {"PATH": f"{ROOT / 'build'}{os.pathsep}{os.environ['PATH']}"}
    environment["KEEPFIT_LIBRARY"] = str(Path(os.environ["KEEPFIT_LIBRARY"]).resolve())
    assert blocks(page)
    for kind, code in blocks(page):
        command = [*RUNNERS[kind], code]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, code + done.stderr
