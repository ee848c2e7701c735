"""Help, and mistakes on the command line."""

import re
from pathlib import Path

import pytest

TRAIN = ["train", "data.csv", "--target", "y", "-o", "model.kf"]


def test_every_command_has_help_that_fits_a_terminal(keepfit):
    commands = re.findall(r"^  (\w+)", keepfit("--help").stdout.split("Commands:")[1], re.M)
    assert {"train", "update", "merge", "predict", "eval", "info", "backtest"} <= set(commands)
    for command in commands:
        text = keepfit(command, "--help").stdout
        assert text.startswith(f"Usage: keepfit {command} ")
        assert text == keepfit("help", command).stdout
        assert max(map(len, text.splitlines()[1:])) <= 80


def test_the_version_is_the_headers(keepfit, root):
    version = keepfit("--version").stdout.split()[1]
    assert f'#define KF_VERSION "{version}"' in (root / "include/keepfit.h").read_text()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "name a command"),
        (["fit"], '"fit" is not a command'),
        (["info"], "info needs 1 file"),
        (["info", "a", "b"], '"b" is one argument too many'),
        (["info", "a", "-o", "b"], "no option -o"),
        (["info", "a", "-xy"], "no option -x"),
        (["info", "a", "--json=1"], "--json takes no value"),
        (["merge", "a", "-o", "b"], "merge needs 2 files"),
        (["train", "data.csv", "--target", "y"], "needs --output"),
        (["train", "data.csv", "-o", "model.kf"], "needs --target"),
        ([*TRAIN, "--colour"], "no option --colour"),
        ([*TRAIN, "--seed"], "--seed needs a value"),
        ([*TRAIN, "--seed", "many"], "many"),
        ([*TRAIN, "--set", "depth"], "NAME=VALUE"),
        ([*TRAIN, "--set", "depht=2"], "depht"),
        ([*TRAIN, "--set", "depth=9"], "depth"),
        ([*TRAIN, "--preset", "nice"], "nice"),
        ([*TRAIN, "--threads", "-1"], "--threads takes a whole number"),
        ([*TRAIN, "--chunk-rows", "0"], "--chunk-rows takes a whole number"),
        ([*TRAIN, "--chunk-rows", "1e3"], "--chunk-rows takes a whole number"),
        ([*TRAIN, "--skip", "9" * 30], "too large"),
        ([*TRAIN, "--separator", "||"], "--separator takes one"),
        ([*TRAIN, "--decimal", ";"], "--decimal takes"),
        ([*TRAIN, "--date-order", "iso"], "--date-order takes"),
        ([*TRAIN, "--ignore", "caf\udce9"], "not UTF-8"),
        (["train", "-", "--valid", "-", "--target", "y", "-o", "model.kf"], "standard input"),
        (["predict", "a", "b", "--interval", "90"], "between 0 and 1"),
        (["predict", "a", "b", "--interval", "nan"], "between 0 and 1"),
        (["backtest", "data.csv", "--target", "y"], "either --batch-by"),
        (["backtest", "data.csv", "--batches", "2", "--batch-by", "a"], "either --batch-by"),
        (["settings", "--learner", "forest"], "forest"),
    ],
)
def test_bad_usage_is_named_and_gives_status_2(keepfit, sample, write_csv, args, cause):
    write_csv("data.csv", sample(20))
    done = keepfit(*args, status=2)
    assert done.stderr.startswith("keepfit: ")
    assert cause in done.stderr.splitlines()[0]
    assert done.stdout == ""
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_settings_shows_each_setting_and_preset_of_a_learner(keepfit):
    table = keepfit.json("settings", "--learner", "boost")
    shown = re.findall(r"^  ([\w-]+)", keepfit("settings", "--learner", "boost").stdout, re.M)
    assert shown == [item["name"] for item in table["settings"] + table["presets"]]
    assert {"depth", "mann"} <= set(shown)
    assert "backprop" not in shown


@pytest.mark.parametrize(
    "more",
    [["--target", "a"], ["--set", "target=a"], ["--weight=a", "--weight=b"], ["-o", "other.kf"]],
    ids=" ".join,
)
def test_a_second_value_for_a_single_option_is_an_error(keepfit, more):
    done = keepfit("train", "data.csv", "--target", "y", "-o", "m.kf", *more, status=2)
    assert "not both" in done.stderr
