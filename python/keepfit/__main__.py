"""The keepfit command: the C tool takes this process over, and is told where Python is."""

import os
import signal
import sys
from pathlib import Path

PACKAGED = Path(__file__).with_name("keepfit")
STARTED = "KEEPFIT_STARTED"  # the process that has been here before

WITHOUT_TOOL = """\
keepfit: the package was built without the command, since its libraries were not found.
         Install pkg-config and the headers of libcsv, jansson, utf8proc and zlib, such as with
             sudo apt-get install pkg-config libcsv-dev libjansson-dev libutf8proc-dev zlib1g-dev
         or  brew install pkg-config libcsv jansson utf8proc
         and then repeat pip install with --force-reinstall --no-cache-dir."""


def main() -> None:
    if sys.platform == "win32":
        sys.exit("keepfit: the command does not run on Windows. Use the Python package, or WSL.")
    tool = Path(os.environ.get("KEEPFIT_TOOL") or PACKAGED)
    if os.environ.get(STARTED) == str(os.getpid()):
        sys.exit(f"keepfit: KEEPFIT_TOOL must name the compiled tool, and {tool} is this command.")
    if tool == PACKAGED and not tool.exists():
        sys.exit(WITHOUT_TOOL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the tool would inherit
    told = {"KEEPFIT_PYTHON": sys.executable, STARTED: str(os.getpid())}
    try:
        os.execve(tool, ["keepfit", *sys.argv[1:]], os.environ | told)
    except OSError as error:
        sys.exit(f"keepfit: cannot run {tool}: {error.strerror}.")


if __name__ == "__main__":
    main()
