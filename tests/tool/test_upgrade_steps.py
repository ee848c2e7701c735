"""The steps that CHANGELOG.md gives for 0.3 do what it says. test_upgrading.py has 0.2's."""

import csv
import gzip
import json
import random
import shutil
from pathlib import Path

import pytest


def types_of(keepfit, model):
    return {column["name"]: column["type"] for column in keepfit.json("info", model)["columns"]}


@pytest.fixture
def quarters(write_csv):
    rows = [
        {"quarter": f"{2015 + step // 4}-Q{step % 4 + 1}", "shop": shop, "y": size + 0.3 * step}
        for step in range(32)
        for shop, size in (("north", 10), ("south", 20), ("west", 40))
    ]
    return write_csv("quarters.csv", rows)


@pytest.fixture
def notes(write_csv, sample):
    draw, words = random.Random(0), [f"word{number}" for number in range(50)]
    rows = [
        row | {"note": " ".join([*draw.sample(words, 5), "up" if row["y"] > 0 else "down"])}
        for row in sample()
    ]
    return write_csv("notes.csv", rows)


def test_series_can_be_turned_off(keepfit, quarters):
    assert keepfit.json("info", keepfit.train(quarters, "y"))["series"]
    assert not keepfit.json("info", keepfit.train(quarters, "y", "--set", "series=none"))["series"]


def test_quarters_can_stay_labels(keepfit, quarters):
    assert types_of(keepfit, keepfit.train(quarters, "y"))["quarter"] == "date"
    model = keepfit.train(quarters, "y", "--categorical", "quarter")
    assert types_of(keepfit, model)["quarter"] == "category"


def test_the_log_link_can_be_turned_off(keepfit, write_csv):
    draw = random.Random(0)
    rows = [{"shop": f"s{n % 20}", "x": draw.random()} for n in range(2000)]
    rows = [row | {"y": 1.6 ** (n % 20) * (1 + row["x"])} for n, row in enumerate(rows)]
    data = write_csv("shops.csv", rows)
    assert keepfit.json("info", keepfit.train(data, "y"))["link"] == "log"
    model = keepfit.train(data, "y", "--set", "link=identity")
    assert keepfit.json("info", model)["link"] == "identity"


def test_a_model_that_ignores_its_text_has_a_graph(keepfit, notes):
    export = "--format", "graph", "-o", "-"
    assert "note" in keepfit("export", keepfit.train(notes, "y"), *export, status=1).stderr
    model = keepfit.train(notes, "y", "--ignore", "note")
    assert json.loads(keepfit("export", model, *export).stdout)["graph_version"] == 3


def test_titles_that_repeat_can_stay_categories(keepfit, write_csv, sample):
    titles = [f"chair {n % 9} of wood {n % 10} in size {n}" for n in range(200)]
    rows = [row | {"title": titles[n % 200]} for n, row in enumerate(sample())]
    data = write_csv("titles.csv", rows)

    def has_words(*options):
        columns = keepfit.json("info", keepfit.train(data, "y", *options))["columns"]
        return bool(columns[-1].get("words"))

    assert has_words()
    assert not has_words("--categorical", "title")


def test_a_stored_model_can_be_told_to_learn_words(keepfit, root, write_csv):
    released = root / "tests/fixtures/v2"
    with gzip.open(released / "large.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    for n, row in enumerate(rows):
        row["colour"] = f"{['plain', 'fancy'][n % 2]} item {n}"
        row["amount"] = float(row["amount"]) + 4 * (n % 2)
    learned, unseen = write_csv("a.csv", rows[:2000]), write_csv("b.csv", rows[2000:])
    model = released / "models/boost-normal.kf"
    keepfit("update", model, learned, "-o", "plain.kf")
    keepfit("update", model, learned, "-o", "words.kf", "--set", "text=colour")
    plain, words = (keepfit.json("eval", name, unseen) for name in ("plain.kf", "words.kf"))
    assert words["rmse"] < 0.7 * plain["rmse"]


def test_a_key_that_names_groups_can_be_ignored(keepfit, write_csv, sample):
    data = write_csv("groups.csv", [row | {"n": n // 4} for n, row in enumerate(sample())])
    assert keepfit.json("info", keepfit.train(data, "y", "--set", "key=n"))["rows_seen"] == 100
    assert keepfit.json("info", keepfit.train(data, "y", "--ignore", "n"))["rows_seen"] == 400


def test_keys_that_start_again_can_be_ignored(keepfit, write_csv, sample):
    first, second = (
        write_csv(f"{seed}.csv", [row | {"n": n} for n, row in enumerate(sample(seed=seed))])
        for seed in (0, 1)
    )
    keyed = keepfit.json("update", keepfit.train(first, "y", "--set", "key=n"), second, "--force")
    assert keyed["rows_corrected"] == 400
    ignored = keepfit.json("update", keepfit.train(first, "y", "--ignore", "n"), second)
    assert (ignored["rows"], ignored["rows_corrected"]) == (400, 0)


def test_an_equal_small_batch_can_be_forced_in(keepfit, regressor, write_csv, sample):
    batch = write_csv("batch.csv", sample(3, seed=1))
    keepfit("update", regressor, batch)
    assert keepfit.json("update", regressor, batch)["action"] == "duplicate"
    assert keepfit.json("update", regressor, batch, "--force")["rows_seen"] == 406


def test_an_equal_small_batch_with_other_keys_is_learned(keepfit, regressor, write_csv, sample):
    for first in 0, 3:
        rows = [row | {"n": n} for n, row in enumerate(sample(3, seed=1), first)]
        report = keepfit.json("update", regressor, write_csv("batch.csv", rows), "--set", "key=n")
    assert report["rows_seen"] == 406


def test_pending_rows_have_an_error_before_but_none_after(keepfit, regressor, write_csv, sample):
    report = keepfit.json("update", regressor, write_csv("batch.csv", sample(30, seed=1)))
    assert report["after"] is None
    assert 0 < report["before"] == pytest.approx(report["score"]["running"])


def test_the_highest_version_stands_for_the_previous_model(keepfit, root):
    released = root / "tests/fixtures/v2"
    model = Path(shutil.copy(released / "models/boost-value.kf", "model.kf"))
    before = model.read_bytes()
    keepfit("update", model, released / "large.csv.gz")
    assert not Path("model.kf.prev").exists()
    assert [path.read_bytes() for path in Path("model.kf.versions").iterdir()] == [before]


def test_notices_are_in_the_report_and_not_in_the_log(keepfit, regressor, write_csv, sample):
    batch = write_csv("batch.csv", [row | {"colour": "mauve"} for row in sample(30, seed=1)])
    assert "mauve" in str(keepfit.json("update", regressor, batch)["notices"])
    assert "mauve" not in Path(f"{regressor}.log.jsonl").read_text()


def test_an_option_is_given_once(keepfit, quarters):
    keepfit("train", quarters, "--target", "shop", "--target", "y", "-o", "m.kf", status=2)
    assert keepfit.json("info", keepfit.train(quarters, "y"))["target"] == "y"


def test_a_copy_undoes_a_rollback(keepfit, regressor, write_csv, sample):
    keepfit("update", regressor, write_csv("batch.csv", sample(30, seed=1)))
    shutil.copy(regressor, "copy.kf")
    assert keepfit.json("rollback", regressor)["rows_seen"] == 400
    shutil.copy("copy.kf", regressor)
    later = write_csv("later.csv", sample(30, seed=2))
    assert keepfit.json("update", regressor, later)["rows_seen"] == 460


def test_graph_takes_the_place_of_graph1(keepfit, root):
    model = root / "tests/fixtures/v1/models/boost-normal.kf"
    refused = keepfit("export", model, "--format", "graph1", "-o", "-", status=None)
    assert refused.returncode in (1, 2)
    graph = json.loads(keepfit("export", model, "--format", "graph", "-o", "-").stdout)
    assert graph["graph_version"] == 3


def test_the_contributions_are_of_the_columns_and_then_the_topics(keepfit, quarters):
    model = keepfit.train(quarters, "y")
    info = keepfit.json("info", model)
    keepfit("explain", model, quarters, "-o", "parts.csv")
    with open("parts.csv", newline="") as file:
        header = next(csv.reader(file))
    names = [*(column["name"] for column in info["columns"]), *info["series"]["topics"]]
    assert header == ["prediction", "base", *(f"from_{name}" for name in names)]
    assert len(names) == len(info["columns"]) + 3
