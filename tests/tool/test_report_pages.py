"""The pages of --report, as a browser shows them."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HOSTILE = "</svg><script>"
TARGET, CLASSES = "</title><img src=x>'\"&amp;", [HOSTILE, "<b>", "*/"]

# Holds each page in a frame of a phone's width, and lists what the browser made of it.
INSPECTOR = """<!doctype html><meta charset=utf-8>%s<pre></pre><script>
const inspect = ({contentDocument: page}) => ({
  tags: [...new Set([...page.querySelectorAll('*')].map(node => node.localName))],
  headings: [...page.querySelectorAll('h1, h2')].map(node => node.textContent),
  labels: [...page.querySelectorAll('svg text, svg title')].map(node => node.textContent),
  marks: [...page.querySelectorAll('rect, circle, path')]
    .filter(node => node.getBoundingClientRect().width > 0).length,
  outside: [...page.querySelectorAll('h1, section, text, rect, circle')].filter(node => {
    const box = node.getBoundingClientRect();
    return box.left < 0 || box.right > page.documentElement.clientWidth;
  }).map(node => node.outerHTML),
});
onload = () => document.querySelector('pre').textContent =
  JSON.stringify([...document.querySelectorAll('iframe')].map(inspect));
</script>"""

HEADINGS = {
    "train": ["Learning curves"],
    "values": ["Predicted against actual"],
    "classes": ["Confusion matrix", "Calibration"],
    "explain": ["Importances"],
    "backtest": ["Error on each batch", "Error on the test rows", "Forgetting"],
    "evolve": ["Error in each generation", "Genes"],
}


@pytest.fixture(scope="module")
def folder(keepfit, sample, write_csv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for name, classes in [("values.csv", None), ("classes.csv", CLASSES)]:
        rows = [
            {HOSTILE: row["a"], "b": row["b"], "colour": HOSTILE + row["colour"], TARGET: row["y"]}
            for row in sample(300, classes=classes)
        ]
        write_csv(folder / name, rows)
    dual = ["--target", TARGET, "--learner", "dual"]
    keepfit("train", "classes.csv", *dual, "-o", "classes.kf", cwd=folder)
    commands = {
        "train": ["train", "values.csv", "--target", TARGET, "-o", "values.kf", *keepfit.quick],
        "values": ["eval", "values.kf", "values.csv"],
        "classes": ["eval", "classes.kf", "classes.csv"],
        "explain": ["explain", "values.kf", "values.csv"],
        "backtest": ["backtest", "values.csv", *dual, "--batch-by=colour", "--test=values.csv"],
        "evolve": ["evolve", "values.csv", *dual, "--batches=2", "-o", "best.txt"],
    }
    commands["evolve"] += ["--set=evolve_population=4", "--set=dual_epochs=2", "--generations=3"]
    for name, command in commands.items():
        keepfit(*command, "--report", f"{name}.html", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def shown(folder):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    frames = "".join(f"<iframe width=360 src={name}.html></iframe>" for name in HEADINGS)
    (folder / "inspector.html").write_text(INSPECTOR % frames)
    # The sandbox cannot start as root or in most containers, and these files are our own.
    flags = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [browser, *flags, *offline, f"--user-data-dir={folder / 'profile'}"]
    done = subprocess.run(
        [*command, (folder / "inspector.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=True,
    )
    found = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout, re.DOTALL)[1]))
    return dict(zip(HEADINGS, found, strict=True))


@pytest.mark.parametrize("name", HEADINGS)
def test_a_page_draws_its_plots_within_a_phone(shown, name):
    title, *headings = shown[name]["headings"]
    assert TARGET in title
    assert [each for each in headings if each != "Notices"] == HEADINGS[name]
    assert shown[name]["marks"] >= 2
    assert shown[name]["outside"] == []


def test_names_stay_text(shown):
    assert not {"script", "img", "b"} & {tag for page in shown.values() for tag in page["tags"]}
    for name in ("explain", "classes", "backtest"):
        assert any(HOSTILE in label for label in shown[name]["labels"])


@pytest.mark.parametrize("name", HEADINGS)
def test_a_page_needs_nothing_else(folder, name):
    page = (folder / f"{name}.html").read_text(encoding="utf-8")
    assert not re.search(r"<(script|link|img)|href=|url\(|http(s?):|\b(nan|inf)\b", page)


def test_a_constant_target_still_has_axes(keepfit, sample, write_csv):
    data = write_csv("flat.csv", [row | {"y": 5} for row in sample(60)])
    keepfit("eval", keepfit.train(data, "y", "--task=regression"), data, "--report", "flat.html")
    assert Path("flat.html").read_text(encoding="utf-8").count("cx='50.00%' cy='50.00%'") == 60
