"""An output never destroys an input, and one that cannot be written is found first."""

import os
import stat
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def data(sample, write_csv):
    return write_csv("data.csv", sample(30))


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "train data.csv --target y -o data.csv",
        "train data.csv --target y -o link.csv",
        "train link.csv --target y -o ./data.csv",
        "train - --target y -o data.csv",
        "train data.csv --target y --valid other.csv -o other.csv",
        "train data.csv --target y -o new --report ./new",
        "train data.csv --target y -o -",
        "update regressor.kf data.csv -o data.csv",
        "merge regressor.kf regressor.kf -o regressor.kf",
        "predict regressor.kf data.csv -o regressor.kf",
        "predict regressor.kf data.csv -o data.csv",
        "eval regressor.kf data.csv --report regressor.kf",
    ],
)
def test_an_output_that_clashes_is_refused(keepfit, regressor, data, line):
    Path("link.csv").symlink_to(data)
    Path("other.csv").write_bytes(data.read_bytes())
    before = contents()
    with data.open() as source:
        keepfit(*line.split(), stdin=source, status=2)
    assert contents() == before


def test_standard_output_may_not_append_to_the_input(keepfit, regressor, data):
    before = contents()
    with data.open("a") as appended:
        keepfit("predict", regressor, data, stdout=appended, status=2)
    assert contents() == before


@pytest.mark.parametrize("output", ["absent/model.kf", ".", "", "data.csv/model.kf"])
def test_an_unwritable_model_is_found_before_the_data_is_read(keepfit, data, output):
    done = keepfit("train", "absent.csv", "--target", "y", "-o", output, status=1)
    assert done.stderr.startswith(f"keepfit: cannot write {output}: ")


def test_an_output_keeps_its_permissions_and_its_link(keepfit, regressor, data):
    Path("real.csv").touch(mode=0o600)
    Path("out.csv").symlink_to("real.csv")
    keepfit("predict", regressor, data, "-o", "out.csv")
    assert Path("real.csv").read_text() == keepfit("predict", regressor, data).stdout
    assert stat.S_IMODE(Path("real.csv").stat().st_mode) == 0o600
    keepfit("predict", regressor, data, "-o", "new.csv", umask=0o027)
    assert stat.S_IMODE(Path("new.csv").stat().st_mode) == 0o640


def test_a_named_pipe_takes_predictions_but_no_model(keepfit, regressor, data):
    os.mkfifo("pipe")
    keepfit("train", data, "--target", "y", "-o", "pipe", status=2)
    with subprocess.Popen(keepfit.command("predict", regressor, data, "-o", "pipe")) as process:
        received = Path("pipe").read_text()
    assert process.returncode == 0
    assert received == keepfit("predict", regressor, data).stdout
    assert Path("pipe").is_fifo()
