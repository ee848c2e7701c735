"""Versions, rollbacks, the log and the monitoring page."""

import json
import os
import re
import shutil
import struct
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
    report = keepfit.json("rollback", regressor, "--steps", 2)
    assert (report["rows_seen"], report["versions_left"]) == (430, 1)
    assert regressor.read_bytes() == models[1]
    assert learn([2]) == [models[2]]
    assert walk_back(keepfit, regressor) == models[2::-1]


@pytest.mark.parametrize("most", [0, 1, 3])
def test_only_so_many_are_kept(keepfit, regressor, learn, most):
    models = learn(range(1, 6), "--set", f"keep_versions={most}")
    assert kept(regressor) == models[4 - most : 4]
    done = keepfit("rollback", regressor, "--steps", most + 1, status=1)
    assert f"has {most} earlier version" in done.stderr
    assert regressor.read_bytes() == models[-1]


def test_a_version_may_be_copied_back_by_hand(keepfit, regressor, learn):
    models = [regressor.read_bytes(), *learn([1, 2])]
    shutil.copy(f"{regressor}.versions/2.kf", regressor)
    assert walk_back(keepfit, regressor) == models[1::-1]


def test_damage_is_rolled_back_from_but_never_to(keepfit, regressor, learn):
    models = [regressor.read_bytes(), *learn([1, 2])]
    regressor.write_bytes(models[2][:-9])
    Path(f"{regressor}.versions/1.kf").write_bytes(models[0][:-9])
    assert "1.kf" in keepfit("rollback", regressor, "--steps", 2, status=1).stderr
    keepfit("rollback", regressor)
    assert regressor.read_bytes() == models[1]


def test_a_model_that_is_trained_over_becomes_a_version(keepfit, sample, write_csv):
    first, second = write_csv("a.csv", sample(100)), write_csv("b.csv", sample(100, seed=1))
    models = [keepfit.train(first, "y").read_bytes()]
    assert not Path("model.kf.versions").exists()
    models.append(keepfit.train(second, "y").read_bytes())
    keepfit("update", "model.kf", first)
    models.append(Path("model.kf").read_bytes())
    keepfit("merge", "model.kf.versions/1.kf", "model.kf.versions/2.kf", "-o", "model.kf")
    assert walk_back(keepfit, Path("model.kf"))[1:] == models[::-1]


def test_training_an_earlier_version_again_hides_no_later_one(keepfit, sample, write_csv):
    data = write_csv("a.csv", sample(100))
    model = keepfit.train(data, "y")
    keepfit("update", model, write_csv("b.csv", sample(30, seed=1)))
    updated = model.read_bytes()
    keepfit.train(data, "y")
    keepfit.train(data, "y")
    assert walk_back(keepfit, model)[1:] == [updated]


BESIDE = ("", ".lock", ".log.jsonl", ".versions/1.kf", ".versions")


def modes_beside(model):
    return [Path(f"{model}{suffix}").stat().st_mode & 0o777 for suffix in BESIDE]


@pytest.mark.parametrize(
    ("folder", "mode", "of_versions"),
    [(0o755, 0o600, 0o700), (0o1777, 0o644, 0o755), (0o755, 0o660, 0o770), (0o770, 0o640, 0o770)],
    ids=oct,
)
@pytest.mark.parametrize("umask", [0, 0o077])
def test_what_lies_beside_a_model_is_as_open(
    keepfit, regressor, learn, folder, mode, of_versions, umask
):
    regressor.parent.chmod(folder)
    regressor.chmod(mode)
    before = os.umask(umask)
    try:
        learn([1])
    finally:
        os.umask(before)
    assert modes_beside(regressor) == [mode] * 4 + [of_versions]


def test_closing_a_model_closes_the_rest_at_its_next_update(regressor, learn):
    regressor.chmod(0o666)
    learn([1])
    regressor.chmod(0o600)
    learn([2])
    assert modes_beside(regressor) == [0o600] * 4 + [0o700]


def access_list(owner, guest):
    """For the owner and user 1234, as Linux stores it. Nobody else may do anything."""
    nobody = 2**32 - 1
    entries = [(1, owner, nobody), (2, guest, 1234), (4, 0, nobody), (16, guest, nobody)]
    packed = (struct.pack("<HHI", *each) for each in [*entries, (32, 0, nobody)])
    return struct.pack("<I", 2) + b"".join(packed)


def set_access_list(path, kind, entries):
    try:
        os.setxattr(path, f"system.posix_acl_{kind}", entries)
    except OSError:
        pytest.skip("the file system has no access lists")


def test_an_access_list_lasts(keepfit, regressor, learn):
    set_access_list(regressor, "access", access_list(6, 6))
    learn([1, 2])
    keepfit("rollback", regressor)
    found = [os.getxattr(f"{regressor}{suffix}", "system.posix_acl_access") for suffix in BESIDE]
    assert found == [access_list(6, 6)] * 4 + [access_list(7, 7)]


def test_a_folder_hands_down_no_list_that_the_model_lacks(regressor, learn):
    set_access_list(regressor.parent, "default", access_list(7, 7))
    learn([1])
    for suffix in BESIDE:
        assert "system.posix_acl_access" not in os.listxattr(f"{regressor}{suffix}")


def test_the_log_holds_no_value_of_a_cell(keepfit, regressor, classifier, sample, write_csv):
    rows = sample(200, seed=1)
    wild = [
        rows[0] | {"y": 987654321},
        *(row | {"colour": "secret"} for row in rows[1:9]),
        *rows[9:],
    ]
    scaled = [row | {"a": 987654 * (1 if row["a"] > 0 else -1)} for row in rows]
    labelled = [row | {"y": "secret"} for row in rows[:9]] + sample(50, 2, ["low", "high"])
    for model, batch, *more in [
        (regressor, wild),
        (regressor, scaled),
        (regressor, scaled, "--force"),
        (classifier, labelled, "--set=new_classes=refuse"),
        (classifier, labelled),
    ]:
        done = keepfit("update", model, write_csv("b.csv", batch), *more, "--json", status=None)
        told = re.compile(r"secret|9\.?87[67]")
        assert told.search(done.stdout)
        entry = log_of(model)[-1]["report"]
        figures = {"before": 0, "after": 0, "score": 0, "curves": 0, "coverage": 0, "forgotten": 0}
        assert not told.search(json.dumps(entry | figures))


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
