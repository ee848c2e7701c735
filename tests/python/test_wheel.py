"""The package installs into a new environment, outside the checkout, and works there."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.packaging

USE = """
import sys
import numpy as np
import keepfit

assert keepfit._header.library._name.startswith(sys.prefix)
X = np.random.default_rng(0).normal(size=(600, 3))
y = X @ [1, 2, 3]
model = keepfit.KeepfitRegressor(effort="fast").fit(X[:300], y[:300])
assert model.update(X[300:], y[300:])["rows_seen"] == 600
assert model.score(X, y) > 0.9
"""


def run(*command, cwd):
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "KEEPFIT_LIBRARY")
    }
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def outside(root, tmp_path_factory):
    """A folder with an empty environment, an sdist, and a wheel that was built from the sdist."""
    folder = tmp_path_factory.mktemp("outside")
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run(sys.executable, "-m", "build", "--outdir", ".", root, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["*-py3-none-*.whl", "*.tar.gz", "git"])
def test_it_installs_and_learns(source, outside, root):
    if source == "git" and not (root / ".git").exists():
        pytest.skip("This is no git checkout.")
    package = f"git+{root.as_uri()}" if source == "git" else next(outside.glob(source))
    run("env/bin/pip", "uninstall", "--yes", "keepfit", cwd=outside)
    run("env/bin/pip", "install", "--no-compile", package, cwd=outside)
    run("env/bin/python", "-c", USE, cwd=outside)

    (package_folder,) = outside.glob("env/lib/*/site-packages/keepfit")
    assert (package_folder / "py.typed").exists()
    dynamic = run("readelf", "--dynamic", package_folder / "libkeepfit.so", cwd=outside)
    needed = [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]
    assert all(name.startswith(("libc.", "libm.", "libpthread.", "ld-")) for name in needed)
