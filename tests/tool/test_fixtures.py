"""Every release loads, predicts with and updates the models of every earlier format."""

import csv
import struct
import zlib
from pathlib import Path

import pytest

MODELS = sorted((Path(__file__).parents[1] / "fixtures").glob("v*/models/*.kf"))


@pytest.fixture(params=MODELS, ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def model(request):
    return request.param


def numbers_in(rows):
    names = [name for name in rows[0] if name.startswith("p_")] or ["prediction"]
    return [float(row[name]) for row in rows for name in names]


def test_every_learner_has_a_fixture(keepfit):
    settings = keepfit.json("settings")["settings"]
    learners = next(each["choices"] for each in settings if each["name"] == "learner")
    assert {keepfit.json("info", path)["learner"] for path in MODELS} == set(learners)


def test_it_predicts_what_it_did(keepfit, model):
    folder = model.parents[1]
    with open(folder / f"{model.stem}.csv", newline="") as file:
        expected = list(csv.DictReader(file))
    found = keepfit.rows("predict", model, folder / "unseen.csv")
    assert list(found[0]) == list(expected[0])
    # Instruction sets round differently.
    assert numbers_in(found) == pytest.approx(numbers_in(expected), abs=1e-3)


def test_it_knows_its_past_and_learns_on(keepfit, model):
    folder = model.parents[1]
    again = keepfit.json("update", model, folder / "learned.csv", "--dry-run")
    assert again["action"] == "duplicate"
    before = keepfit.json("eval", model, folder / "learned.csv")["error"]
    report = keepfit.json("update", model, folder / "unseen.csv", "-o", "new.kf")
    assert report["rows_seen"] == 240
    assert keepfit.json("eval", "new.kf", folder / "learned.csv")["error"] < 1.5 * before + 0.1


def test_the_envelope_is_as_documented(model, root):
    data = model.read_bytes()
    magic, version, length = struct.unpack_from("<8sIQ", data)
    assert (magic, f"v{version}") == (b"\x89KFM\r\n\x1a\n", model.parents[1].name)
    assert length == len(data)
    assert data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))
    specification = (root / "docs/format.md").read_text()
    at = 20
    while at < length - 4:
        (name_length,) = struct.unpack_from("<I", data, at)
        name, size = struct.unpack_from(f"<{name_length}sQ", data, at + 4)
        assert f"## Section `{name.decode()}`" in specification
        at += 4 + name_length + 8 + size
    assert at == length - 4


def test_a_number_that_would_not_survive_saving_is_refused(keepfit):
    """The file, found by fuzzing, has a right checksum and a limit that a float rounds to 0."""
    damaged = Path(__file__).parents[1] / "fixtures/damaged/limit-under-a-float.kf"
    assert "the file is damaged" in keepfit("info", damaged, status=1).stderr
