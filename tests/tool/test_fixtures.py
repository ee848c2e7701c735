"""Every release loads, predicts with and updates the models of every earlier format."""

import csv
import gzip
import json
import struct
import zlib
from pathlib import Path

import pytest

MODELS = sorted((Path(__file__).parents[1] / "fixtures").glob("v*/models/*.kf"))
WHOLE = [path for path in MODELS if not path.stem.endswith("-slim")]


def recorded(model):
    """What the release that made it reported."""
    return json.loads((model.parents[1] / f"{model.stem}.json").read_text())


def for_each(models):
    names = [f"{path.parents[1].name}-{path.stem}" for path in models]
    return pytest.mark.parametrize("model", models, ids=names)


def assert_within(found, expected, path=""):
    """`found` may have more keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_within(found[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        for item, value in zip(found, expected, strict=True):
            assert_within(item, value, f"{path}[]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), path
    else:
        assert found == expected, path


def numbers_in(rows):
    names = [name for name in rows[0] if name.startswith("p_")] or ["prediction"]
    return [float(row[name]) for row in rows for name in names]


def test_every_learner_has_a_fixture(keepfit):
    settings = keepfit.json("settings")["settings"]
    learners = next(each["choices"] for each in settings if each["name"] == "learner")
    assert {keepfit.json("info", path)["learner"] for path in MODELS} == set(learners)


@for_each(MODELS)
def test_it_predicts_what_it_did(keepfit, model):
    folder = model.parents[1]
    with open(folder / f"{model.stem}.csv", newline="") as file:
        expected = list(csv.DictReader(file))
    found = keepfit.rows("predict", model, folder / "unseen.csv")
    assert list(found[0]) == list(expected[0])
    # Instruction sets round differently.
    assert numbers_in(found) == pytest.approx(numbers_in(expected), abs=1e-3)


@for_each(MODELS)
def test_it_reports_what_it_did(keepfit, model):
    expected = recorded(model)
    assert_within(keepfit.json("info", model), expected["info"])
    assert_within(keepfit.json("eval", model, model.parents[1] / "unseen.csv"), expected["eval"])


@for_each([path for path in MODELS if "intervals" in recorded(path)])
def test_its_intervals_are_what_they_were(keepfit, model):
    rows = keepfit.json("predict", model, model.parents[1] / "unseen.csv", "--interval", 0.8)
    ends = [[row["lower"], row["upper"]] for row in rows["predictions"]]
    assert_within(ends, recorded(model)["intervals"])


@for_each(WHOLE)
def test_it_predicts_the_same_once_saved_anew(keepfit, model):
    """Exporting is the one way to have the tool write a model again without teaching it."""
    keepfit("export", model, "--format", "slim", "-o", "slim.kf")
    unseen = model.parents[1] / "unseen.csv"
    assert keepfit.rows("predict", "slim.kf", unseen) == keepfit.rows("predict", model, unseen)


@for_each([path for path in MODELS if path not in WHOLE])
def test_a_slim_one_still_refuses_to_learn(keepfit, model):
    done = keepfit("update", model, model.parents[1] / "unseen.csv", "-o", "new.kf", status=1)
    assert "slim" in done.stderr.replace(str(model), "")


@for_each(WHOLE)
def test_it_knows_its_past_and_learns_on(keepfit, model):
    folder = model.parents[1]
    again = keepfit.json("update", model, folder / "learned.csv", "--dry-run")
    assert again["action"] == "duplicate"
    before = keepfit.json("eval", model, folder / "learned.csv")["error"]
    report = keepfit.json("update", model, folder / "unseen.csv", "-o", "new.kf")
    assert report["rows_seen"] == recorded(model)["info"]["rows_seen"] + 40
    growth = 2 if "shops" in model.stem else 1.5  # its labels of one row lose their levels
    assert keepfit.json("eval", "new.kf", folder / "learned.csv")["error"] < growth * before + 0.1


@for_each(WHOLE)
def test_it_learns_a_large_batch_after_a_small_one(keepfit, model):
    """A small batch may be held for later, but a large one must reach the networks."""
    folder = model.parents[1]
    keepfit("update", model, folder / "unseen.csv", "-o", "new.kf")
    report = keepfit.json("update", "new.kf", folder / "large.csv.gz")
    assert report["action"] in ("retrained", "extended") or "mann" in model.stem
    info, old = keepfit.json("info", "new.kf"), recorded(model)["info"]
    assert info["rows_seen"] == old["rows_seen"] + 2440
    assert info["batches_seen"] == old["batches_seen"] + 2
    assert_within(info["settings"], recorded(model)["info"]["settings"])
    error = keepfit.json("eval", "new.kf", folder / "large.csv.gz")["error"]
    # Rows that entities have moved past can no longer be scored with their own inputs.
    assert (report["after"] if info["events"] else error) < 1.1 * report["before"]


@for_each([path for path in WHOLE if path.stem in ("boost-normal", "boost-kept-rows")])
def test_its_memory_still_guards_the_past(keepfit, model, write_csv):
    """The batch has only small sizes, and contradicts the past there."""
    with gzip.open(model.parents[1] / "large.csv.gz", "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["size"]]
    batch = [row | {"amount": float(row["amount"]) + 3} for row in rows if float(row["size"]) < 2]
    past = write_csv("past.csv", [row for row in rows if float(row["size"]) > 3])
    keepfit("update", model, write_csv("batch.csv", batch), "--set", "past=keep", "-o", "new.kf")
    assert keepfit.json("eval", "new.kf", past)["rmse"] < 1


@for_each(MODELS)
def test_the_envelope_is_as_documented(model, root):
    data = model.read_bytes()
    magic, version, length = struct.unpack_from("<8sIQ", data)
    assert (magic, f"v{version}") == (b"\x89KFM\r\n\x1a\n", model.parents[1].name.split("-")[0])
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
