"""What reaches a terminal: the progress bar, and users' text without its control codes."""

import contextlib
import os
import pty
import re
import subprocess
import termios

import pytest

ERASE_LINE = "\r\x1b[K"
UNRULY = "x\x1b[2J\x9b\u202ey"


@pytest.fixture
def on_terminal(keepfit):
    def run(*args, columns=80, status=0):
        ours, theirs = pty.openpty()
        subprocess.run(["stty", "cols", str(columns)], stdin=theirs, check=True)
        mode = termios.tcgetattr(theirs)
        mode[1] &= ~termios.OPOST  # so that a line feed stays one
        termios.tcsetattr(theirs, termios.TCSANOW, mode)
        shown = b""
        environment = os.environ | {"TERM": "xterm"}
        with subprocess.Popen(
            keepfit.command(*args), stdout=theirs, stderr=theirs, env=environment
        ) as process:
            os.close(theirs)
            with contextlib.suppress(OSError):  # which is how a terminal ends
                while piece := os.read(ours, 4096):
                    shown += piece
        os.close(ours)
        assert process.returncode == status
        return shown.decode()

    return run


@pytest.fixture
def train(keepfit, sample, write_csv):
    data = write_csv("data.csv", sample())
    return ["train", data, "--target", "y", "-o", "m.kf", *keepfit.quick]


def test_the_bar_is_drawn_and_then_erased(keepfit, on_terminal, train):
    *bars, rest = on_terminal(*train).split(ERASE_LINE)
    drawn = [bar for bar in bars if bar]
    assert len(drawn) >= 2
    assert all(re.fullmatch(r"\[#*\.*\] +\d+%  \d+:\d\d  \w.*", bar) for bar in drawn)
    plain = keepfit(*train)
    assert rest == plain.stderr + plain.stdout


def test_the_bar_fits_a_narrow_terminal(on_terminal, train):
    assert max(map(len, on_terminal(*train, columns=20).split(ERASE_LINE)[:-1])) == 19


def test_there_is_no_bar_when_quiet_or_off_a_terminal(keepfit, on_terminal, train):
    assert on_terminal(*train, "--quiet") == ""
    assert "%" not in keepfit(*train).stderr


def test_control_codes_are_shown_and_never_sent(keepfit, on_terminal, sample, write_csv):
    rows = [row | {UNRULY: row["a"]} for row in sample(classes=["calm", UNRULY])]
    write_csv("data.csv", rows)
    write_csv("bad.csv", [rows[0] | {"a": UNRULY}])
    for args, status in [
        (["train", "data.csv", "--target", "y", "-o", "m.kf", *keepfit.quick], 0),
        (["info", "m.kf"], 0),
        (["info", "m.kf", "--json"], 0),
        (["eval", "m.kf", "data.csv"], 0),
        (["predict", "m.kf", "data.csv"], 0),
        (["predict", "m.kf", "data.csv", "--json"], 0),
        (["predict", "m.kf", "bad.csv"], 1),
        (["info", UNRULY], 1),
    ]:
        shown = on_terminal(*args, status=status).replace(ERASE_LINE, "")
        assert not set(shown) & set("\x1b\x9b\u202e"), args
        assert "[2J\\u009b\\u202ey" in shown.replace("009B", "009b").replace("202E", "202e"), args
