"""The package installs into a new environment, outside the checkout, and works there."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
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

NO_LIBRARIES = "--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"


def run(*command, cwd, status=0):
    """What it printed: on standard error, if it is meant to fail."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name != "PYTHONPATH" and not name.startswith("KEEPFIT_")
    }
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def outside(root, make_rows, tmp_path_factory):
    """A folder with an empty environment, an sdist, a wheel that was built from it, and tables."""
    if not shutil.which("dpkg-query"):
        pytest.skip("The wheel takes its libraries' licences from Debian's packages.")
    folder = tmp_path_factory.mktemp("outside")
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run(root / "scripts/build-wheel", ".", cwd=folder)
    for seed, name in enumerate(["first", "second"]):
        table = pd.concat(make_rows(seed=seed), axis=1)
        table.to_csv(folder / f"{name}.csv", index=False)
        table.to_parquet(folder / f"{name}.parquet")
    for name, first in ("january", 0), ("february", 31):
        days = pd.date_range("2024-01-01", periods=60)[first : first + 31]
        rows = [(shop, day, shop + day.day_of_week) for shop in (1, 5, 9) for day in days]
        sales = pd.DataFrame(rows, columns=["shop", "day", "sales"])
        sales.assign(shop="s" + sales["shop"].astype(str)).to_parquet(
            folder / name, partition_cols=["shop"]
        )
    return folder


def install(package, *options, outside):
    """Gives the package's folder."""
    run("env/bin/pip", "uninstall", "--yes", "keepfit", cwd=outside)
    run("env/bin/pip", "install", "--no-compile", *options, package, cwd=outside)
    run("env/bin/python", "-c", USE, cwd=outside)
    (folder,) = outside.glob("env/lib/*/site-packages/keepfit")
    assert (folder / "py.typed").exists()
    dynamic = run("readelf", "--dynamic", folder / "libkeepfit.so", cwd=outside)
    needed = [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]
    assert all(name.startswith(("libc.", "libm.", "libpthread.", "ld-")) for name in needed)
    return folder


def assert_parquet_predicts_as_csv(outside):
    def predictions(ending):
        def keepfit(*arguments):
            return run("env/bin/keepfit", *arguments, cwd=outside)

        keepfit("train", f"first.{ending}", "--target", "y", "--set", "effort=fast", "-o", "m.kf")
        keepfit("update", "m.kf", f"second.{ending}")
        return keepfit("predict", "m.kf", f"first.{ending}").splitlines()

    from_csv = predictions("csv")
    assert len(set(from_csv)) > 300
    assert predictions("parquet") == from_csv


def assert_folders_are_forecast(outside):
    train = "train january --target sales --set task=regression -o sales.kf"
    for line in train, "update sales.kf february", "forecast sales.kf --horizon 1 -o next.csv":
        run("env/bin/keepfit", *line.split(), cwd=outside)
    found = pd.read_csv(outside / "next.csv")
    assert found[["shop", "day"]].values.tolist() == [[f"s{n}", "2024-03-01"] for n in (1, 5, 9)]
    assert found.iloc[:, -1].tolist() == pytest.approx([5, 9, 13], abs=1)


def test_the_wheel_carries_its_libraries_and_their_licences(outside):
    (wheel,) = outside.glob("*-py3-none-manylinux*.whl")
    folder = install(f"{wheel}[parquet,onnx]", outside=outside)
    assert_parquet_predicts_as_csv(outside)
    assert_folders_are_forecast(outside)
    run("env/bin/keepfit", "export", "m.kf", "--format", "onnx", "-o", "m.onnx", cwd=outside)
    assert b"LabelEncoder" in (outside / "m.onnx").read_bytes()
    metadata = next(folder.parent.glob("keepfit-*.dist-info/METADATA")).read_text()
    assert "License-Expression: MIT AND LGPL-2.1-or-later" in metadata
    assert run("env/bin/python", "-m", "keepfit", "--version", cwd=outside).startswith("keepfit ")

    loaded = run("ldd", folder / "keepfit", cwd=outside).splitlines()
    foreign = [line.split()[0] for line in loaded if "=>" in line and "keepfit.libs" not in line]
    assert {name.split(".")[0] for name in foreign} <= {"libc", "libm", "libpthread", "libz"}
    names = [Path(name) for name in zipfile.ZipFile(wheel).namelist()]
    carried = {name.name.split("-")[0] for name in names if name.parent.name == "keepfit.libs"}
    licences = {name.name.removesuffix(".txt") for name in names if name.parent.name == "licenses"}
    assert {"libcsv"} < carried < licences >= {"LICENSE", "LGPL-2.1"}


def test_a_git_url_gives_the_command(outside, root):
    if not (root / ".git").exists():
        pytest.skip("This is no git checkout.")
    install(f"keepfit[parquet] @ git+file://localhost{root}", outside=outside)
    assert_parquet_predicts_as_csv(outside)
    assert_folders_are_forecast(outside)


def test_without_the_tools_libraries_the_command_says_what_to_add(outside):
    install(next(outside.glob("*.tar.gz")), NO_LIBRARIES, "--no-cache-dir", outside=outside)
    assert "libcsv-dev" in run("env/bin/keepfit", "--version", cwd=outside, status=1)
