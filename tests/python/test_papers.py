"""What the reproduction of the papers rests on, short of running it."""

import importlib

import numpy as np
import pytest

import keepfit


@pytest.fixture
def bench(root, monkeypatch):
    monkeypatch.syspath_prepend(root)
    return lambda module: importlib.import_module(f"bench.{module}")


@pytest.fixture
def samples(bench):
    folder = bench("data").FOLDER / "papers"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent; KEEPFIT_DATA names the folder of public data sets")
    return folder


@pytest.mark.parametrize("name", ["evolved", "evolved-dual"])
def test_a_preset_is_its_stored_genome(root, name):
    lines = (root / f"bench/papers/{name}.settings").read_text().splitlines()[1:]
    presets = {preset["name"]: preset for preset in keepfit.describe_settings()["presets"]}
    assert presets[name]["settings"] == dict(line.split("=") for line in lines)


def test_no_ct_patient_is_on_both_sides(bench, samples):
    train, test = bench("papers.large").ct_slices(samples / "ct_slices_sample.csv.gz")
    assert (len(train), len(test)) == (583, 99)  # the sample's two patients
    assert train.X.shape[1] == 384


def test_songs_are_read_with_a_header_or_without(bench, samples, tmp_path):
    read, path = bench("papers.large").song_year, samples / "song_year_sample.csv.gz"
    bench("data").read("papers/song_year_sample").to_csv(
        tmp_path / "bare", header=False, index=False
    )
    (train, test), (bare_train, _) = read(path), read(tmp_path / "bare")
    assert (len(train), len(test), train.X.shape[1]) == (1058, 118, 90)
    assert train.X.equals(bare_train.X)
    assert np.all((train.y >= 1922) & (train.y <= 2011))
