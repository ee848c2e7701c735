"""What was written for a release still works: programs, scripts, settings files and checkpoints.

A later build may add to any of these. docs/building.md says how they were recorded.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
RELEASES = sorted(FIXTURES.glob("release-*"))
FIRST = RELEASES[0]
ROWS = FIXTURES / "v1/learned.csv"
HEADER = ROOT / "include/keepfit.h"
LIBRARY = ROOT / os.environ.get("KEEPFIT_LIBRARY", "build/libkeepfit.so")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def released(release):
    return json.loads((release / "interface.json").read_text())


@pytest.fixture(scope="module")
def current(keepfit):
    paths = {"PYTHONPATH": str(ROOT / "python"), "KEEPFIT_LIBRARY": str(LIBRARY)}
    script = FIXTURES / "describe_interface.py"
    return json.loads(run(sys.executable, script, keepfit.path, env=os.environ | paths))


def facts_in(part):
    return {(subject, fact) for subject, facts in part.items() for fact in facts}


def test_nothing_is_gone_from_the_interface(current, released):
    for part in released.keys() - {"ranges", "required"}:
        assert sorted(facts_in(released[part]) - facts_in(current[part])) == [], part


def test_the_manual_names_every_key_of_the_reports(current):
    manual = (ROOT / "docs/reports.md").read_text()
    # The names in a row of predictions are the user's, and the graph has its own page.
    paths = {
        fact.partition(":")[0]
        for name, fact in facts_in(current["reports"])
        if not name.startswith(("predict", "forecast", "graph"))
    }
    keys = {
        path.rpartition(".")[2].removesuffix("[]")
        for path in paths
        if path.startswith(".") and ".settings." not in path and ".genes." not in path
    }
    assert len(keys) > 100
    assert sorted(key for key in keys if not re.search(f'[`"]{key}[`"]', manual)) == []


def test_no_range_has_narrowed(current, released):
    for name, (low, high) in released["ranges"].items():
        now_low, now_high = current["ranges"][name]
        assert now_low <= low <= high <= now_high, name


def test_python_requires_no_new_argument(current, released):
    required = {name: current["required"][name] for name in released["required"]}
    assert sorted(facts_in(required) - facts_in(released["required"])) == []


def code_of(header):
    return re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)


def structs_in(header):
    """The declarations of each struct's fields, by the struct's name and the field's."""
    structs = re.findall(r"typedef struct \{(.*?)\} (\w+);", code_of(header), re.S)
    field = r"([^;]*?(\w+)(?:\[\w+\]|\)\([^;]*\))?;)"
    return {name: {key: text for text, key in re.findall(field, body)} for body, name in structs}


def assert_in_c(declarations, facts):
    """The compiler judges them against the current header, so no size is tied to one machine."""
    source = declarations + "".join(f'\n_Static_assert({fact}, "{fact}");' for fact in facts)
    run("cc", "-fsyntax-only", "-include", HEADER, "-xc", "-", input=source)


def test_functions_keep_their_types(release, released):
    prototypes = re.findall(r"^KF_API [^;]*;", code_of(release / "keepfit.h"), re.M)
    names = [re.search(r"(\w+)\(", prototype)[1] for prototype in prototypes]
    assert sorted(names) == released["library"]["symbols"]
    # Each must be declared already, and C refuses to declare it again with another type.
    uses = "".join(f"typedef __typeof__({name}) type_of_{name};\n" for name in names)
    assert_in_c(uses + "\n".join(prototypes), [])


def test_enumerators_keep_their_values(release):
    values = re.findall(r"(KF_\w+) = (\d+)", code_of(release / "keepfit.h"))
    assert len(values) >= 18
    assert_in_c("", [f"{name} == {value}" for name, value in values])


@pytest.mark.parametrize(
    ("release", "name"),
    [(release, name) for release in RELEASES for name in structs_in(release / "keepfit.h")],
    ids=lambda each: getattr(each, "name", each),
)
def test_a_struct_grows_only_past_its_released_size(release, name):
    released = structs_in(release / "keepfit.h")[name]
    facts = [f"sizeof({name}) >= sizeof(old)"]
    for field in released:
        types = (f"__typeof__((({struct} *)0)->{field})" for struct in (name, "old"))
        facts.append(f"__builtin_types_compatible_p({', '.join(types)})")
        facts.append(f"offsetof({name}, {field}) == offsetof(old, {field})")
    # An old program's padding may hold anything, so no new field can lie there.
    for field in structs_in(HEADER)[name].keys() - released:
        facts.append(f"offsetof({name}, {field}) >= sizeof(old)")
    assert_in_c(f"typedef struct {{{''.join(released.values())}}} old;", facts)


def output_of_old_program(source):
    run("cc", f"-I{FIRST}", FIRST / source, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}")
    return run("./a.out")


def test_the_released_example_learns_both_batches():
    rentals = re.findall(r"(\d+) rentals", output_of_old_program("keep_learning.c"))
    assert list(map(int, rentals)) == pytest.approx([80, 120], abs=10)


def test_structs_of_the_released_size_are_heeded():
    printed = output_of_old_program("old_caller.c")
    update, backtest, explanation, status, row = json.loads(printed)
    assert (update["dry_run"], update["rows_seen"]) == (True, 240)
    assert len(backtest["batches"]) == 2
    assert backtest["retrained"] is not None
    assert explanation["change"]
    assert (status, row) == (1, 1)


def settings_in(text):
    return dict(re.findall(r"^(\w+)=(.*)$", text, re.M))


def assert_model_has(keepfit, model, expected):
    found = keepfit.json("info", model)["settings"]
    for name, text in expected.items():
        if isinstance(found[name], list):
            assert text in found[name], name
        else:
            assert found[name] == (text if isinstance(found[name], str) else json.loads(text)), name


@pytest.mark.parametrize(
    "path",
    sorted(FIXTURES.glob("release-*/*.settings")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_a_settings_file_means_what_it_did(keepfit, path):
    keepfit("train", ROWS, "--target", "amount", "--settings", path, "-o", "model.kf")
    expected = settings_in(path.read_text())
    assert "learner" in expected
    assert_model_has(keepfit, "model.kf", expected)


def evolve(keepfit, release, learner, generations):
    """Carries on from the released checkpoint, which holds two generations."""
    shutil.copy(release / f"{learner}.checkpoint", "state")
    options = ("--target", "amount", "--ignore", "grade", "--batches", 2, "--learner", learner)
    budget = ("--set", "evolve_population=4", "--generations", generations)
    return keepfit.json("evolve", ROWS, *options, *budget, "--checkpoint", "state", "-o", "best")


@pytest.mark.parametrize("learner", ["boost", "dual"])
def test_a_checkpoint_resumes(keepfit, release, learner):
    """A checkpoint hashes every setting, so a build that adds one must still know the old hash."""
    recorded = json.loads((release / f"{learner}.json").read_text())
    fittest = settings_in((release / f"{learner}.settings").read_text())
    assert settings_in(evolve(keepfit, release, learner, 2)["settings"]).items() >= fittest.items()

    history = evolve(keepfit, release, learner, 3)["history"]
    assert len(history) == 3
    for then, now in zip(recorded["history"], history[:2], strict=True):
        assert now["genes"].items() >= then.pop("genes").items()
        assert now.items() >= then.items()
