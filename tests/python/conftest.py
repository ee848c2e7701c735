"""The tests of the package use the checkout's own build, unless the environment names another."""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]

# Processes that the tests start import the same package and library.
os.environ.setdefault("KEEPFIT_LIBRARY", str(ROOT / "build/libkeepfit.so"))
os.environ["PYTHONPATH"] = str(ROOT / "python")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def quick():
    """Parameters for a test in which the quality of the model is not the point."""
    return {"effort": "fast", "n_jobs": 1}


@pytest.fixture(scope="session")
def make_rows():
    """Makes X and y, which depends on "a", "b" and "colour". `classes` cut y into ranges."""

    def make(count=400, seed=0, classes=None):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.uniform(-2, 2, (count, 3)).round(3), columns=["a", "b", "noise"])
        X["colour"] = random.choice(["red", "green", "blue"], count)
        y = 3 * X["a"] + 2 * np.sin(X["b"]) + 2 * (X["colour"] == "red")
        y = (y + random.normal(0, 0.2, count)).round(3)
        if classes is not None:
            index = ((y + 6) / 13 * len(classes)).astype(int).clip(0, len(classes) - 1)
            y = pd.Series([classes[at] for at in index])
        return X, y.rename("y")

    return make


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The bytes of an estimator's model file."""

    def read(estimator):
        estimator.save(path := tmp_path_factory.mktemp("saved") / "model.kf")
        return path.read_bytes()

    return read


@pytest.fixture
def run_python(tmp_path):
    """Runs Python in an empty folder, and returns what it printed."""

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def numbers_of(X):
    return X.apply(pd.to_numeric, errors="coerce").to_numpy(float, copy=True)


@pytest.fixture
def exported_c(tmp_path):
    """What the C export predicts for a frame. A column of objects holds categories or texts."""

    def in_c(model, X):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        model.export(folder / "model.c", "c")
        strict = [
            "-std=c99",
            "-pedantic",
            "-Wall",
            "-Wextra",
            "-Wshadow",
            "-Wconversion",
            "-Werror",
        ]
        command = ["cc", *strict, "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"]
        subprocess.run(command, cwd=folder, check=True)
        predict = ctypes.CDLL(str(folder / "model.so")).keepfit_predict
        X = X[[column["name"] for column in model.info()["columns"]]]
        numbers = np.ascontiguousarray(numbers_of(X))
        out = np.empty((len(X), len(model.info()["classes"]) or 1))
        for row, cells in enumerate(X.itertuples(index=False)):
            texts = [cell.encode() if isinstance(cell, str) else None for cell in cells]
            predict(numbers[row].ctypes, (ctypes.c_char_p * len(texts))(*texts), out[row].ctypes)
        return out

    return in_c


@pytest.fixture
def exported(exported_c):
    """The same, and what the ONNX export predicts."""

    def in_onnx(model, X):
        session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
        names = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
        inputs = {"numbers": numbers_of(X[names["numbers"]])}
        if "texts" in names:
            inputs["texts"] = X[names["texts"]].astype(str).to_numpy(object)
        return session.run(None, inputs)[0]

    return lambda model, X: (exported_c(model, X), in_onnx(model, X))
