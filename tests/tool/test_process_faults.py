"""Kills, interrupts, failed writes and rivals leave the old model or the new one, whole."""

import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

SLOW = ["--set", "epochs=100000", "--set", "epoch_patience=0", "--set", "pending_rows=0"]


@pytest.fixture
def batch(sample, write_csv):
    return write_csv("batch.csv", sample(200, seed=1))


@pytest.fixture
def versions(keepfit, regressor, batch):
    """The bytes of the model before and after it learns the batch."""
    keepfit("update", regressor, batch, "-o", "expected.kf")
    new = Path("expected.kf").read_bytes()
    Path("expected.kf").unlink()
    return regressor.read_bytes(), new


def leftovers():
    return {path.name for path in Path().iterdir()} - {
        "batch.csv",
        "regressor.kf",
        "regressor.kf.lock",
    }


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def processor_ticks(process):
    return int(Path(f"/proc/{process.pid}/stat").read_text().split()[13])


def start(keepfit, *args, **options):
    """A shell ignores Ctrl-C for what it runs in the background, and children inherit that."""
    return subprocess.Popen(
        keepfit.command(*args),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def test_a_kill_at_each_step_of_saving(keepfit, regressor, batch, versions):
    if not shutil.which("strace") or subprocess.run(["strace", "-o", "trace", "true"]).returncode:
        pytest.skip("strace cannot run here")
    update = keepfit.command("update", regressor, batch, "--quiet", "--threads", 1)
    calls = "/^(p?write|f(data)?sync|fchmod|rename|link|unlink|flock)"
    subprocess.run(["strace", "-o", "trace", "-e", f"trace={calls}", *update], check=True)
    steps = re.findall(r"^(\w+)\(", Path("trace").read_text(), re.M)
    survivors = set()
    for i, call in enumerate(steps):
        regressor.write_bytes(versions[0])
        shutil.rmtree(f"{regressor}.versions", ignore_errors=True)
        Path(f"{regressor}.log.jsonl").unlink(missing_ok=True)
        kill = f"inject={call}:signal=KILL:when={steps[: i + 1].count(call)}"
        assert subprocess.run(["strace", "-o", "trace", "-e", kill, *update]).returncode != 0
        survivors.add(regressor.read_bytes())
        if regressor.read_bytes() != versions[0]:
            assert Path(f"{regressor}.versions/1.kf").read_bytes() == versions[0]
    assert survivors == set(versions)
    keepfit("update", regressor, batch)
    assert regressor.read_bytes() == versions[1]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_signal_while_learning_changes_nothing(keepfit, regressor, batch, versions, number):
    for args in (["update", regressor, batch], ["train", batch, "--target", "y", "-o", regressor]):
        process = start(keepfit, *args, *SLOW)
        try:
            wait_until(lambda process=process: processor_ticks(process) > 5)
            process.send_signal(number)
            assert process.wait(60) == -number
        finally:
            process.kill()
        assert regressor.read_bytes() == versions[0]
        assert not leftovers()
    keepfit("update", regressor, batch)  # no stale lock holds it up
    assert regressor.read_bytes() == versions[1]


def test_ctrl_c_ends_the_wait_for_a_lock(keepfit, regressor, batch):
    holder = start(keepfit, "update", regressor, batch, *SLOW)
    try:
        wait_until(lambda: processor_ticks(holder) > 5)
        waiter = start(keepfit, "update", regressor, batch)
        wait_until(lambda: holds_open(waiter, f"{regressor}.lock"))
        waiter.send_signal(signal.SIGINT)
        assert waiter.wait(60) == -signal.SIGINT
    finally:
        holder.kill()
        holder.wait()


def holds_open(process, path):
    links = subprocess.run(["ls", "-l", f"/proc/{process.pid}/fd"], capture_output=True, text=True)
    return path in links.stdout


def test_ctrl_c_removes_unfinished_predictions(keepfit, regressor):
    with start(keepfit, "predict", regressor, "-", "-o", "out", stdin=subprocess.PIPE) as process:
        process.stdin.write(b"a,b,colour,noise\n" + b"1,1,red,1\n" * 500_000)
        assert leftovers()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert not leftovers()


def test_updates_at_once_all_take_effect(keepfit, regressor, sample, write_csv):
    batches = [write_csv(f"{seed}.csv", sample(200, seed=seed)) for seed in (1, 2, 3)]
    rivals = [start(keepfit, "update", regressor, batch, "--quiet") for batch in batches]
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    assert keepfit.json("info", regressor)["rows_seen"] == 1000


WRITERS = [
    "update regressor.kf batch.csv",
    "update regressor.kf batch.csv -o new.kf",
    "train batch.csv --target y --set effort=fast -o regressor.kf",
    "predict regressor.kf batch.csv -o out.csv",
]


@pytest.mark.parametrize("line", WRITERS)
def test_a_write_that_fails_loses_nothing(keepfit, regressor, batch, line):
    before = regressor.read_bytes()
    done = keepfit(
        *line.split(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        status=1,
    )
    assert "File too large" in done.stderr
    assert done.stdout == ""
    assert regressor.read_bytes() == before
    assert not leftovers()


@pytest.mark.parametrize("line", WRITERS)
def test_a_read_only_folder_loses_nothing(keepfit, regressor, batch, line):
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    before = regressor.read_bytes()
    Path().chmod(0o555)
    done = subprocess.run([*as_a_user, *keepfit.command(*line.split())], capture_output=True)
    Path().chmod(0o700)
    assert done.returncode == 1
    assert done.stderr.startswith(b"keepfit: ")
    assert b"Permission denied" in done.stderr
    assert regressor.read_bytes() == before


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("command", ["predict", "eval"])
def test_a_result_that_is_lost_fails_the_command(keepfit, regressor, batch, closed_pipe, command):
    args = [command, regressor, batch]
    assert keepfit(*args, stdout=closed_pipe, status=-signal.SIGPIPE).stderr == ""
    with open("/dev/full", "w") as full:
        assert "No space left" in keepfit(*args, stdout=full, status=1).stderr
    keepfit(*args, preexec_fn=lambda: os.close(1), status=1)


def test_an_update_whose_report_is_lost_is_still_done(
    keepfit, regressor, batch, versions, closed_pipe
):
    assert "was saved" in keepfit("update", regressor, batch, stdout=closed_pipe).stderr
    assert regressor.read_bytes() == versions[1]


def peak_kilobytes(process):
    """getrusage would not do: a child starts with the peak of its parent."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


@pytest.mark.parametrize("command", ["predict", "eval"])
def test_a_stream_takes_constant_memory(keepfit, regressor, command):
    def feed(first, last):
        for start_id in range(first, last, 10_000):
            ids = range(start_id, start_id + 10_000)
            process.stdin.write("".join(f"1.{i},0.5,new{i},1,2\n" for i in ids).encode())
        return peak_kilobytes(process)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with start(keepfit, command, regressor, "-", "--quiet", **pipes) as process:
        process.stdin.write(b"a,b,colour,noise,y\n")
        early, late = feed(0, 150_000), feed(150_000, 900_000)
    assert process.returncode == 0
    assert late - early < 1500  # two bytes a row
