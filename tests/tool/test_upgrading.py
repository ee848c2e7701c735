"""What CHANGELOG.md says of a format 1 model. test_misreadings.py has its inputs."""

import csv
import gzip
import json
import shutil
import struct
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[1] / "fixtures/v1"


@pytest.fixture
def model():
    return Path(shutil.copy(RELEASED / "models/boost-normal.kf", "model.kf"))


@pytest.fixture
def batch(write_csv):
    with gzip.open(RELEASED / "large.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))

    def write(start, end, amount=lambda value: value + 1):
        changed = [row | {"amount": amount(float(row["amount"]))} for row in rows[start:end]]
        return write_csv(f"{start}-{end}.csv", changed)

    return write


def format_of(model):
    return struct.unpack_from("<I", model.read_bytes(), 8)[0]


def graph_of(keepfit, model):
    keepfit("export", model, "--format", "graph", "-o", "graph.json")
    return json.loads(Path("graph.json").read_text())


def test_only_an_update_changes_the_format_and_a_rollback_restores_it(keepfit, model, batch):
    released = model.read_bytes()
    keepfit("predict", model, batch(0, 20))
    assert format_of(model) == 1
    keepfit("update", model, batch(0, 20))
    assert format_of(model) == 3
    keepfit("rollback", model)
    assert model.read_bytes() == released


def test_no_row_waits_until_that_is_asked_for(keepfit, model, batch):
    assert keepfit.json("update", model, batch(0, 20))["pending_rows"] == 0
    report = keepfit.json("update", model, batch(20, 40), "--set", "pending_rows=1000")
    assert report["pending_rows"] == 20


def test_the_graph_gains_a_fading_part_and_bounds(keepfit, model, batch):
    assert "fading" not in graph_of(keepfit, model)
    keepfit("update", model, batch(0, 20))
    keepfit("update", model, batch(20, 40), "--set", "pending_rows=1000")
    graph = graph_of(keepfit, model)
    assert graph["graph_version"] == 3
    assert graph["fading"]
    assert 0 <= graph["least"] < graph["most"] < 30


def test_a_broken_batch_is_refused_unless_forced(keepfit, model, batch):
    cents = batch(0, 200, lambda value: 100 * value)
    keepfit("update", model, cents, status=3)
    assert format_of(model) == 1
    assert keepfit.json("update", model, cents, "--force")["forced"]["check"] == "other_units"


def test_an_update_leaves_versions_and_a_log(keepfit, model, batch):
    keepfit("update", model, batch(0, 20))
    assert Path("model.kf.versions").is_dir()
    assert Path("model.kf.log.jsonl").is_file()
