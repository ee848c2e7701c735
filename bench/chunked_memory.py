"""Peak memory of `keepfit train --chunk-rows`, on generated rows and on ten times as many.

python bench/chunked_memory.py [--rows N] [--chunk-rows N] [options for keepfit train]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile

COLUMNS = 10


def generate(rows: int) -> None:
    """Prints CSV. Every run starts with the same rows."""
    draw = random.Random(0)
    print(*(f"x{j}" for j in range(COLUMNS)), "y", sep=",")
    line = ",".join(["{:.4f}"] * (COLUMNS + 1)) + "\n"
    for _ in range(rows):
        x = [draw.random() for _ in range(COLUMNS)]
        y = 10 * x[0] * x[1] + 20 * (x[2] - 0.5) ** 2 + 5 * x[3] + draw.gauss(0, 0.5)
        sys.stdout.write(line.format(*x, y))


def measure(rows: int, options: list[str]) -> float:
    """Prints and returns the peak resident memory of the tool, in MB."""
    tool = os.environ.get("KEEPFIT_TOOL", "build/keepfit")
    generator = [sys.executable, __file__, "--generate", "--rows", str(rows)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(generator, stdout=subprocess.PIPE) as source,
    ):
        command = [tool, "train", "-", "--target", "y", "-o", f"{folder}/model.kf", "--quiet"]
        process = subprocess.Popen([*command, *options], stdin=source.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("keepfit failed")
    peak, seconds = usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime
    print(f"{rows:>12,} rows: {peak:.1f} MB at the peak, {seconds:.0f} s of processor time")
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the rows of the shorter run")
    parser.add_argument("--chunk-rows", default="100000")
    parser.add_argument("--generate", action="store_true", help="only print the rows")
    args, options = parser.parse_known_args()
    if args.generate:
        generate(args.rows)
        return
    options += ["--chunk-rows", args.chunk_rows]
    short, long = measure(args.rows, options), measure(10 * args.rows, options)
    print(f"Ten times the rows took {long / short:.2f} times the memory.")


if __name__ == "__main__":
    main()
