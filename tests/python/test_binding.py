"""The package stays in step with the header and the table of settings."""

import ctypes
import re
import subprocess

import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor, _header
from keepfit._estimator import OWN_KEYWORDS

STRUCTS = {
    "kf_error": _header.Error,
    "kf_run": _header.RunOptions,
    "kf_column": _header.ColumnOptions,
    "kf_update_options": _header.UpdateOptions,
    "kf_replay": _header.ReplayOptions,
    "kf_explain_options": _header.ExplainOptions,
    "kf_spread": _header.SpreadOptions,
    "kf_forecast_options": _header.ForecastOptions,
    "kf_forecasts": _header.Forecasts,
}


def test_each_function_of_the_header_is_declared_with_its_arguments(root):
    header = (root / "include/keepfit.h").read_text()
    found = re.findall(r"^KF_API [^(]*?(kf_\w+)\(([^)]*)\)", header, re.MULTILINE)
    counts = {name: 0 if given == "void" else given.count(",") + 1 for name, given in found}
    assert {name: len(types) for name, (_, types) in _header.SIGNATURES.items()} == counts


def test_structs_and_constants_match_the_compilers(root):
    facts = [f"KF_{value.name} == {value.value}" for value in (*_header.Status, *_header.Type)]
    for name, struct in STRUCTS.items():
        facts.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, _ in struct._fields_:
            facts.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
    source = "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    command = ["cc", "-fsyntax-only", "-include", root / "include/keepfit.h", "-xc", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("kind", [KeepfitRegressor, KeepfitClassifier])
def test_keywords_are_documented_settings_of_the_core(kind):
    table = {setting["name"]: setting for setting in keepfit.describe_settings()["settings"]}
    documented = dict(re.findall(r"^    (\w+) : (.*)$", kind.__doc__, re.MULTILINE))
    defaults = kind().get_params()
    assert documented.keys() == defaults.keys()
    for name in defaults.keys() - {*OWN_KEYWORDS, "preset"}:
        assert defaults[name] is None, "a default here would override a preset"
        if table[name]["type"] == "choice":
            assert re.findall(r'"(\w+)"', documented[name]) == table[name]["choices"]
        elif table[name]["type"] not in ("list", "text"):
            assert documented[name] == {"integer": "int", "real": "float"}[table[name]["type"]]
