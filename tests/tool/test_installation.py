"""The installed copy and the .deb, and the pages that must keep up with the tool."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CONSUMER = """
cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(keepfit 0.1 REQUIRED)
foreach(library keepfit keepfit_static)
  add_executable(with_${library} ${SOURCE})
  target_link_libraries(with_${library} keepfit::${library})
endforeach()
"""


def run(*args, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(list(map(str, args)), capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", root / "build", "--prefix", folder)
    return folder


@pytest.fixture
def example(root):
    return root / "examples/keep_learning.c"


def assert_learned_both_batches(output):
    rentals = [int(number) for number in re.findall(r"(\d+) rentals", output)]
    assert rentals == pytest.approx([80, 120], abs=10)


def test_the_example_builds_with_pkg_config(prefix, example):
    folder = next(prefix.rglob("keepfit.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", "keepfit", PKG_CONFIG_PATH=folder).split()
    run("cc", "-std=c99", "-Wall", "-Werror", example, *flags, "-o", "example")
    assert_learned_both_batches(run("./example", LD_LIBRARY_PATH=folder.parent))
    assert "800 rows" in run(prefix / "bin/keepfit", "info", "rentals.kf")


def test_the_example_builds_with_cmake(prefix, example):
    Path("CMakeLists.txt").write_text(CONSUMER)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSOURCE={example}")
    run("cmake", "--build", "build")
    assert_learned_both_batches(run("build/with_keepfit_static"))


def test_the_header_serves_cpp(prefix):
    Path("main.cpp").write_text("#include <keepfit.h>\nint main() { return !kf_version(); }\n")
    library = next(prefix.rglob("libkeepfit.a"))
    run("c++", "-Wall", "-Wpedantic", "-Werror", f"-I{prefix}/include", "main.cpp", library)
    run("./a.out")


@pytest.fixture(scope="module")
def package(root, tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", root / "build/CPackConfig.cmake", "-B", folder)
    return next(folder.glob("keepfit_*.deb"))


def test_the_deb_holds_what_is_installed(package, prefix):
    run("dpkg", "--extract", package, "unpacked")

    def files(folder):
        return {str(path.relative_to(folder)).removesuffix(".gz") for path in folder.rglob("*")}

    assert files(Path("unpacked/usr")) == files(prefix) | {"share/doc/keepfit/changelog"}
    assert "share/man/man1/keepfit.1" in files(prefix)
    assert "libcsv" in run("dpkg", "--field", package, "Depends")
    assert run("unpacked/usr/bin/keepfit", "--version").startswith("keepfit ")


def test_a_program_built_on_the_deb_may_use_later_versions(package):
    version = run("dpkg", "--field", package, "Version").strip()
    assert run("dpkg", "--info", package, "shlibs") == f"libkeepfit 0 keepfit (>= {version})\n"


@pytest.mark.skipif(not shutil.which("lintian"), reason="lintian is not installed")
def test_lintian_finds_no_error(package):
    run("lintian", "--fail-on", "error", package)


def test_the_generated_pages_are_current(keepfit, root):
    run(sys.executable, root / "scripts/write_docs.py", keepfit.path, ".")
    for page in ("settings.md", "keepfit.1"):
        assert Path(page).read_text() == (root / "docs" / page).read_text(), "run `make docs`"


def test_the_man_page_renders_cleanly(root):
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", root / "docs/keepfit.1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert "--chunk-rows N" in done.stdout


def test_the_manual_mentions_every_option(root):
    man_page = (root / "docs/keepfit.1").read_text().replace("\\-", "-")
    manual = (root / "docs/command-line.md").read_text()
    assert set(re.findall(r"--[a-z-]+", man_page)) - set(re.findall(r"--[a-z-]+", manual)) == set()


def test_the_demo_runs_on_a_file(root, sample, write_csv):
    data = write_csv("my data.csv", [{"a": row["a"], "y (kg)": row["y"]} for row in sample(100)])
    assert "retrained" in run(root / "scripts/demo", ".", DATA=data, TARGET="y (kg)")


def test_the_demo_labels_its_sample_and_updates(root):
    output = run(root / "scripts/demo", ".")
    assert "SYNTHETIC" in output
    predictions = [float(value) for value in re.findall(r"^harbour,.*?,\d,([\d.]+)", output, re.M)]
    assert len(predictions) == 14
    assert sum(predictions[7:]) > 1.3 * sum(predictions[:7])
    assert Path("backtest.html").exists()
