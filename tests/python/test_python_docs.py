"""The examples, and the Python in the reference pages, run as written."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


PAGES = [page for page in ROOT.glob("docs/*.md") if snippets(page) and page.name != "start.md"]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_snippets_of_a_page_run_in_order(page, run_python, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(snippets(page)))
    run_python("page.py")


def test_the_digits_example_keeps_the_first_classes(run_python):
    last_line = run_python(ROOT / "examples/digits.py").splitlines()[-1]
    old, new = map(float, re.findall(r"([\d.]+)%", last_line))
    assert min(old, new) > 90


def test_the_monthly_example_learns_good_months_only(run_python):
    printed = run_python(ROOT / "examples/monthly_update.py")
    actions = re.findall(r"^\S+\.csv: (\w+)", printed, re.MULTILINE)
    assert actions[0] == "trained"
    assert set(actions[1:-2]) <= {"retrained", "extended"}
    assert actions[-2:] == ["duplicate", "refused"]


def test_the_forecast_example_draws_its_picture(run_python, tmp_path):
    run_python(ROOT / "examples/make_samples.py")
    run_python(ROOT / "examples/forecast.py")
    assert "what was then sold" in (tmp_path / "forecast.svg").read_text()
