import subprocess
import time
from pathlib import Path

import pytest

SMALL = ("dual_units=8", "dual_epochs=5", "evolve_population=8")


@pytest.fixture
def evolve(sample, write_csv):
    """The arguments of a small evolution."""
    data = write_csv("rows.csv", sample(300))
    sets = [word for setting in SMALL for word in ("--set", setting)]
    return ("evolve", data, "--target", "y", "--batches", 3, "--learner", "dual", *sets)


def test_the_settings_file_trains_the_fittest_individual(keepfit, evolve):
    report = keepfit.json(*evolve, "-o", "best.settings", "--generations", 12)
    assert report["generations"] == len(report["history"]) == 12
    assert report["error"] < report["history"][0]["median"]
    assert not Path("best.settings.checkpoint").exists()

    keepfit("train", "rows.csv", "--target", "y", "--settings", "best.settings", "-o", "model.kf")
    settings = keepfit.json("info", "model.kf")["settings"]
    assert (settings["learner"], settings["dual_units"]) == ("dual", 8)
    assert len(report["genes"]) == 20
    assert all(settings[gene["name"]] == gene["value"] for gene in report["genes"])


def test_a_run_by_minutes_repeats_by_its_generations(keepfit, evolve):
    summary = keepfit(*evolve, "-o", "timed", "--minutes", 0.002, "--threads", 2).stdout
    assert "unevolved" in summary
    timed = Path("timed").read_text()
    generations = timed.splitlines()[0].split()[-1]
    assert keepfit(*evolve, "-o", "-", "--generations", generations, "--threads", 1).stdout == timed


def test_a_killed_run_resumes_to_the_same_result(keepfit, evolve):
    checkpoint = Path("out.checkpoint")
    with subprocess.Popen(keepfit.command(*evolve, "-o", "out", "--minutes", 5)) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    kept = ("--checkpoint", checkpoint)
    goal = keepfit.json(*evolve, "-o", "peek", *kept, "--generations", 1)["generations"] + 2
    assert "Resumed from" in keepfit(*evolve, "-o", "out", "--generations", goal).stderr
    keepfit(*evolve, "-o", "whole", "--generations", goal)
    assert Path("out").read_text() == Path("whole").read_text()


def test_a_checkpoint_of_another_run_is_refused_and_kept(keepfit, evolve, sample, write_csv):
    command = (*evolve, "-o", "out", "--checkpoint", "state", "--generations", 1)
    keepfit(*command)
    saved = Path("state").read_bytes()
    assert "other settings" in keepfit(*command, "--seed", 9, status=1).stderr
    write_csv("rows.csv", sample(300, seed=1))
    assert "other rows" in keepfit(*command, status=1).stderr
    assert Path("state").read_bytes() == saved


@pytest.mark.parametrize(
    "options",
    [
        ("-o", "out", "--generations", 0),
        ("-o", "out", "--minutes", "soon"),
        ("-o", "out", "--checkpoint", "out"),
        ("-o", "-", "--json"),
        ("--generations", 1),
    ],
)
def test_bad_usage_writes_nothing(keepfit, evolve, options):
    keepfit(*evolve, *options, status=2)
    assert [path.name for path in Path().iterdir()] == ["rows.csv"]
