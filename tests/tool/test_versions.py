"""Versions, rollbacks, the log and the monitoring page."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def learn(keepfit, regressor, sample, write_csv):
    """Updates the model with a batch for each seed, and returns its bytes after each."""

    def run(seeds, *args):
        found = []
        for seed in seeds:
            keepfit("update", regressor, write_csv(f"{seed}.csv", sample(30, seed=seed)), *args)
            found.append(regressor.read_bytes())
        return found

    return run


def kept(model):
    files = sorted(Path(f"{model}.versions").glob("*.kf"), key=lambda path: int(path.stem))
    return [path.read_bytes() for path in files]


def log_of(model):
    return [json.loads(line) for line in Path(f"{model}.log.jsonl").read_text().splitlines()]


def walk_back(keepfit, model):
    """The model, and then each that a rollback leads to."""
    found = [model.read_bytes()]
    while keepfit("rollback", model, status=None).returncode == 0:
        found.append(model.read_bytes())
    return found


def test_a_rollback_gives_the_earlier_bytes(keepfit, regressor, learn):
    models = [regressor.read_bytes(), *learn([1, 2, 3])]
    assert Path(f"{regressor}.prev").read_bytes() == models[2]
    report = keepfit.json("rollback", regressor, "--steps", 2)
    assert (report["rows_seen"], report["versions_left"]) == (430, 1)
    assert regressor.read_bytes() == models[1]
    assert Path(f"{regressor}.prev").read_bytes() == models[3]
    assert learn([2]) == [models[2]]
    assert walk_back(keepfit, regressor) == models[2::-1]


@pytest.mark.parametrize("most", [0, 1, 3])
def test_only_so_many_are_kept(keepfit, regressor, learn, most):
    models = learn(range(1, 6), "--set", f"keep_versions={most}")
    assert kept(regressor) == models[4 - most : 4]
    done = keepfit("rollback", regressor, "--steps", most + 1, status=1)
    assert f"has {most} earlier version" in done.stderr
    assert regressor.read_bytes() == models[-1]


def test_moving_the_previous_version_back_still_works(keepfit, regressor, learn):
    models = [regressor.read_bytes(), *learn([1, 2])]
    Path(f"{regressor}.prev").rename(regressor)
    assert walk_back(keepfit, regressor) == models[1::-1]


def test_damage_is_rolled_back_from_but_never_to(keepfit, regressor, learn):
    models = [regressor.read_bytes(), *learn([1, 2])]
    regressor.write_bytes(models[2][:-9])
    Path(f"{regressor}.versions/1.kf").write_bytes(models[0][:-9])
    assert "1.kf" in keepfit("rollback", regressor, "--steps", 2, status=1).stderr
    keepfit("rollback", regressor)
    assert regressor.read_bytes() == models[1]


def test_what_lies_beside_a_private_model_is_private(regressor, learn):
    regressor.chmod(0o600)
    learn([1])
    for suffix in (".prev", ".versions/1.kf", ".log.jsonl"):
        assert Path(f"{regressor}{suffix}").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", [["update", "3.csv"], ["rollback", "--steps", "2"]])
def test_a_kill_at_any_step_leaves_a_usable_history(keepfit, regressor, learn, command, tmp_path):
    if not shutil.which("strace") or subprocess.run(["strace", "-o", "trace", "true"]).returncode:
        pytest.skip("strace cannot run here")
    models = [regressor.read_bytes(), *learn([1, 2, 3])]
    keepfit("rollback", regressor)
    shutil.copytree(tmp_path, start := tmp_path.parent / f"{tmp_path.name}-start")
    words = keepfit.command(command[0], regressor, *command[1:], "--quiet", "--threads", 1)
    calls = "/^(p?write|f(data)?sync|mkdir|rename|unlink)"
    subprocess.run(["strace", "-o", "trace", "-e", f"trace={calls}", *words], check=True)
    steps, ends = re.findall(r"^(\w+)\(", Path("trace").read_text(), re.M), set()
    for i, call in enumerate(steps):
        shutil.rmtree(f"{regressor}.versions")
        shutil.copytree(start, tmp_path, dirs_exist_ok=True)
        kill = f"inject={call}:signal=KILL:when={steps[: i + 1].count(call)}"
        assert subprocess.run(["strace", "-o", "trace", "-e", kill, *words]).returncode != 0
        ends.add(now := models.index(regressor.read_bytes()))
        keepfit("info", regressor, "--report", "page.html")
        learn([4])
        assert walk_back(keepfit, regressor)[1:] == models[now::-1]
    assert ends == {2, 3 if command[0] == "update" else 0}


def test_the_log_has_each_step_but_no_dry_run(keepfit, regressor, learn, sample, write_csv):
    learn([1, 1])
    learn([2], "--dry-run")
    cents = write_csv("cents.csv", [row | {"y": 100 * row["y"]} for row in sample(99, seed=3)])
    keepfit("update", regressor, cents, status=3)
    keepfit("rollback", regressor)
    log = log_of(regressor)
    assert [(line["step"], line["report"].get("action")) for line in log] == [
        ("update", "kept"),
        ("update", "duplicate"),
        ("update", "refused"),
        ("rollback", None),
    ]
    assert log[2]["source"] == str(cents)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", log[0]["time"])


def test_half_a_line_does_not_spoil_the_next(keepfit, regressor, learn):
    Path(f"{regressor}.log.jsonl").write_text('{"time":"20')
    learn([1])
    assert (
        json.loads(Path(f"{regressor}.log.jsonl").read_text().splitlines()[1])["step"] == "update"
    )
    keepfit("info", regressor, "--report", "page.html")
    assert "Each batch" in Path("page.html").read_text()


def test_a_log_that_cannot_be_written_is_only_a_notice(keepfit, regressor, sample, write_csv):
    Path(f"{regressor}.log.jsonl").mkdir()
    done = keepfit("update", regressor, write_csv("1.csv", sample(30, seed=1)))
    assert "This step is not in the log" in done.stderr
    assert keepfit.json("info", regressor)["rows_seen"] == 430


def test_an_outlier_is_named_by_its_line(keepfit, regressor, sample, write_csv):
    rows = sample(100, seed=1)
    rows[2]["y"], rows[40]["y"] = "", 99999
    write_csv("batch.csv", rows)
    said = 'batch.csv, line 42, column "y": 99999 is an outlier.'
    assert said in keepfit("update", regressor, "batch.csv").stderr
    assert said in keepfit("train", "batch.csv", "--target", "y", "-o", "new.kf").stderr


def test_a_key_is_known_however_it_is_written(keepfit, sample, write_csv):
    rows = [row | {"order": 100_000 + at, "b": 5000.5 + at} for at, row in enumerate(sample(99))]
    model = keepfit.train(write_csv("first.csv", rows[:80]), "y", "--set", "key=order")
    grouped = [row | {key: f"{row[key]:,}" for key in ("order", "b")} for row in rows[40:]]
    report = keepfit.json("update", model, write_csv("grouped.csv", grouped), "--dry-run")
    assert report["rows_repeated"] == 40
    renumbered = write_csv("other.csv", [row | {"order": -row["order"]} for row in rows[40:]])
    assert "keys are not the same" in keepfit("update", model, renumbered).stderr


def test_the_page_tells_what_happened(keepfit, regressor, learn, sample, write_csv):
    keepfit("info", regressor, "--report", "page.html")
    assert "No updates yet" in Path("page.html").read_text()
    learn([1, 2])
    keepfit("rollback", regressor)
    turned = [row | {"y": -row["y"], "noise": row["noise"] + 9} for row in sample(500, seed=3)]
    keepfit("update", regressor, write_csv("turned.csv", turned))
    cents = write_csv("<b>.csv", [row | {"y": 100 * row["y"]} for row in sample(99, seed=4)])
    keepfit("update", regressor, cents, "--report", "page.html", status=3)
    page = Path("page.html").read_text()
    titles = ["Each batch", "Coverage", "Forgotten", "Drifted columns", "Refusals and other events"]
    assert re.findall("<h2>(.*)</h2>", page) == titles
    assert "batch 4, " in page
    assert "&#60;b&#62;.csv" in page
    assert "Rolled back by 1 update." in page


def test_a_model_without_a_log_has_a_page_too(keepfit, regressor, sample, write_csv):
    keepfit("update", regressor, write_csv("1.csv", sample(30, seed=1)), "-o", "new.kf")
    keepfit(
        "update", "new.kf", write_csv("2.csv", sample(30, seed=2)), "--dry-run", "--report", "p"
    )
    assert Path("p").read_text().count("<g class='s0'><svg viewBox") == 2
    assert not list(Path().glob("*.jsonl"))
