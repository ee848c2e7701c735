"""The keepfit command: the C tool takes this process over, and is told where Python is."""

import os
import signal
import sys
from pathlib import Path

PACKAGED = Path(__file__).with_name("keepfit")

WITHOUT_TOOL = """\
keepfit: the package was built without the command, since its libraries were not found.
         Install pkg-config and the headers of libcsv, jansson, utf8proc and zlib, such as with
             sudo apt-get install pkg-config libcsv-dev libjansson-dev libutf8proc-dev zlib1g-dev
         and then repeat pip install with --force-reinstall --no-cache-dir."""


def main() -> None:
    tool = Path(os.environ.get("KEEPFIT_TOOL") or PACKAGED)
    if tool == PACKAGED and not tool.exists():
        sys.exit(WITHOUT_TOOL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the tool would inherit
    try:
        os.execve(tool, ["keepfit", *sys.argv[1:]], os.environ | {"KEEPFIT_PYTHON": sys.executable})
    except OSError as error:
        sys.exit(f"keepfit: cannot run {tool}: {error.strerror}.")


if __name__ == "__main__":
    main()
