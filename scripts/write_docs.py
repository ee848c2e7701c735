"""Writes the pages that come from the tool itself: settings.md and the man page.

Usage: write_docs.py TOOL FOLDER
"""

import json
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from typing import Any

SETTINGS_INTRO = """\
# Settings

<!-- `make docs` writes this page from `keepfit settings --json`. -->

| where | how to give one |
|---|---|
| the tool | `--set NAME=VALUE`, or `--settings FILE` with a `NAME=VALUE` on each line |
| Python | a keyword argument: see [Python](python.md) |
| C | `kf_settings_set(settings, "NAME", "VALUE", &error)` |

A model remembers its settings. One that is given to an update holds from then on, unless it is
marked *fixed*: those cannot change after training. `keepfit evolve` searches those marked
*evolves*. A list gains one value each time that it is given. A number whose default is `auto` is
chosen from the data and `effort`.

Most models need only the *general* settings, with `effort` and `loss` from *boost*. The groups
*dual* and *learnpp* are for the [other learners](learners.md). [Terms](terms.md) explains the words
that are particular to keepfit.
"""

PRESETS_INTRO = """\
## Presets

`--preset NAME` applies a list of settings. A setting that is given by name overrides it.
"""

MAN_START = r""".\" `make docs` writes this page from the tool's --help.
.TH KEEPFIT 1 "" "{version}" "User Commands"
.SH NAME
keepfit \- learn from a table, then keep learning without the old rows
.SH SYNOPSIS
.B keepfit
.I COMMAND FILE...
.RI [ OPTION ...]
.SH DESCRIPTION
.B keepfit
learns to predict one column of a table from the others.
The model file holds all that it needs to learn each later batch, so the old rows need not be kept.
.PP
.I DATA
is a CSV, TSV, LIBSVM, ARFF, Parquet, Arrow, JSON Lines or .xlsx file, a folder of Parquet files,
or \- for standard input.
Columns are matched by name.
Results go to standard output; progress, notices and errors to standard error.
An output file appears whole or not at all, and may not be one of the inputs.
.SH COMMANDS"""

MAN_END = r""".SH EXIT STATUS
.TP
.B 0
Done. A model that was to be written has been.
.TP
.B 1
Bad data, or a file that could not be read or written.
.TP
.B 2
Bad usage.
.TP
.B 3
The update was refused, and the model is unchanged.
.TP
.B 4
The monitor found drift.
.SH ENVIRONMENT
.TP
.B KEEPFIT_KERNELS
Forces an instruction set: plain, baseline, avx2 or avx512.
.SH FILES
.TP
.IB MODEL .versions/
The earlier models, for a rollback.
.TP
.IB MODEL .log.jsonl
The report of each update and rollback.
.TP
.IB MODEL .lock
Makes updates of one model wait their turn.
.SH EXAMPLES
.EX
keepfit train january.csv \-\-target price \-o price.kf
keepfit update price.kf february.csv
keepfit predict price.kf march.csv \-\-keep id \-o prices.csv
.EE
"""


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def spelled(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool | int | float) else str(value)


def allowed_values(setting: dict[str, Any]) -> str:
    if setting["type"] == "choice":
        return ", ".join(f"`{choice}`" for choice in setting["choices"])
    if "low" in setting:
        return f"{setting['type']}, {setting['low']:.16g} to {setting['high']:.16g}"
    return "`true`, `false`" if setting["type"] == "switch" else str(setting["type"])


def setting_row(setting: dict[str, Any]) -> str:
    unset = setting["default"] in (None, [])
    marks = " *Fixed.*" * setting["fixed"] + " *Evolves.*" * setting["gene"]
    cells = [
        f"`{setting['name']}`",
        "" if unset else f"`{spelled(setting['default'])}`",
        allowed_values(setting),
        setting["help"].replace("|", r"\|") + marks,
    ]
    return f"| {' | '.join(cells)} |"


def settings_page(tool: str) -> str:
    table = json.loads(output_of(tool, "settings", "--json"))
    lines = [SETTINGS_INTRO]
    for group, settings in groupby(table["settings"], lambda setting: setting["group"]):
        lines += [f"## {group}\n", "| name | default | values | meaning |", "|---|---|---|---|"]
        lines += [*map(setting_row, settings), ""]
    lines += [PRESETS_INTRO, "| name | for | meaning | settings |", "|---|---|---|---|"]
    for preset in table["presets"]:
        values = " ".join(f"`{name}={value}`" for name, value in preset["settings"].items())
        lines.append(f"| `{preset['name']}` | {preset['group']} | {preset['help']} | {values} |")
    return "\n".join(lines) + "\n"


def roff(text: str) -> str:
    escaped = " ".join(text.split()).replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + re.sub(r"`(.*?)`", r"\\fB\1\\fP", escaped)


def man_options(group: str) -> list[str]:
    """`group` is a title and its options, as --help prints them."""
    entries = re.findall(r"^  (-.*?)(?: {2,}|\n +)(.*(?:\n {3,}.*)*)", group, re.MULTILINE)
    return [f".TP\n.B {roff(label)}\n{roff(meaning)}" for label, meaning in entries]


def man_page(tool: str) -> str:
    lines = [MAN_START.format(version=output_of(tool, "--version").strip())]
    shared: dict[str, tuple[str, list[str]]] = {}
    listing = output_of(tool, "--help").split("Commands:")[1]
    for command in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        usage, summary, *groups = output_of(tool, command, "--help").split("\n\n")
        lines += [f".SS {roff(usage.removeprefix('Usage: '))}", roff(summary)]
        for group in groups:
            title = group.split(":")[0]
            if title == "Options":
                lines += man_options(group)
            else:
                shared.setdefault(title, (group, []))[1].append(command)
    lines.append(".SH SHARED OPTIONS")
    for title, (group, commands) in shared.items():
        lines += [f".SS {title}", f"For {', '.join(commands)}.", *man_options(group)]
    return "\n".join([*lines, MAN_END])


if __name__ == "__main__":
    tool, folder = sys.argv[1:]
    Path(folder, "settings.md").write_text(settings_page(tool), encoding="utf-8")
    Path(folder, "keepfit.1").write_text(man_page(tool), encoding="utf-8")
