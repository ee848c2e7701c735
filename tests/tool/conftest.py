"""Fixtures for the tests of the command-line tool, each of which runs in a folder of its own."""

import csv
import io
import json
import math
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
os.environ.setdefault("KEEPFIT_LIBRARY", str(ROOT / "build/libkeepfit.so"))
PATIENCE = 300  # seconds; only a hang takes this long


class Tool:
    """Runs keepfit. `options` go to subprocess.run."""

    # Settings for a test in which the quality of the model is not the point.
    quick = ("--set", "effort=fast", "--set", "max_networks=4")

    def __init__(self, path):
        self.path = path
        self.is_sanitized = b"__asan_init" in path.read_bytes()

    def __call__(self, *args, status=0, **options):
        """Returns the finished process, having checked its status unless that is None."""
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        done = subprocess.run(self.command(*args), timeout=PATIENCE, **defaults | options)
        assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
        return done

    def command(self, *args):
        return [str(self.path), *map(str, args)]

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def rows(self, *args, **options):
        """The CSV that a command prints, as a dict for each row."""
        return list(csv.DictReader(io.StringIO(self(*args, **options).stdout)))

    def train(self, data, target, *args, model="model.kf"):
        """Trains quickly, and returns the model's path."""
        self("train", data, "--target", target, "-o", model, *self.quick, *args)
        return Path(model).resolve()


def _write_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return Path(path).resolve()


def _sample(count=400, seed=0, classes=None):
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        a, b, noise = (round(draw.uniform(-2, 2), 4) for _ in range(3))
        colour = draw.choice(["red", "green", "blue"])
        y = round(3 * a + 2 * math.sin(b) + 2 * (colour == "red") + draw.gauss(0, 0.2), 4)
        if classes:
            y = classes[min(max(int((y + 6) / 13 * len(classes)), 0), len(classes) - 1)]
        rows.append({"a": a, "b": b, "colour": colour, "noise": noise, "y": y})
    return rows


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def keepfit():
    path = ROOT / os.environ.get("KEEPFIT_TOOL", "build/keepfit")
    assert path.exists(), f"{path} has not been built: run make"
    return Tool(path)


@pytest.fixture
def with_converter(monkeypatch):
    """The tool can then read the formats that need Python."""
    monkeypatch.setenv("KEEPFIT_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.setenv("KEEPFIT_LIBRARY", str(ROOT / "build/libkeepfit.so"))


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT / os.environ.get("KEEPFIT_DATA", "../shared/data")
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent; KEEPFIT_DATA names the folder of public data sets")
    return folder


@pytest.fixture(scope="session")
def sample():
    """sample(count, seed, classes) gives dicts in which y depends on a, b and colour."""
    return _sample


@pytest.fixture(scope="session")
def write_csv():
    """write_csv(path, rows) writes dicts, and returns the path."""
    return _write_csv


def _trained(keepfit, folder, classes):
    data = _write_csv(folder / "train.csv", _sample(classes=classes))
    return keepfit.train(data, "y", model=folder / "model.kf").read_bytes()


@pytest.fixture(scope="session")
def _regressor_bytes(keepfit, tmp_path_factory):
    return _trained(keepfit, tmp_path_factory.mktemp("regressor"), None)


@pytest.fixture(scope="session")
def _classifier_bytes(keepfit, tmp_path_factory):
    return _trained(keepfit, tmp_path_factory.mktemp("classifier"), ["low", "high"])


@pytest.fixture
def regressor(_regressor_bytes, tmp_path):
    """The test's own copy of a model of sample()."""
    (tmp_path / "regressor.kf").write_bytes(_regressor_bytes)
    return tmp_path / "regressor.kf"


@pytest.fixture
def classifier(_classifier_bytes, tmp_path):
    """The test's own copy of a model of sample(classes=["low", "high"])."""
    (tmp_path / "classifier.kf").write_bytes(_classifier_bytes)
    return tmp_path / "classifier.kf"
