"""The two large sets of Mohr et al. 2023, Table 1, from files that the user supplies."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..data import Rows, to_rows

SONG_TRAINING_SHARE = 463_715 / 515_345


def ct_slices(path: Path) -> tuple[Rows, Rows]:
    """Every fifth patient is for testing, since one patient's slices are nearly alike."""
    frame = pd.read_csv(path)
    tested = pd.factorize(frame.pop("patientId"))[0] % 5 == 1
    rows = to_rows(frame, "reference", "regression")
    return rows[~tested], rows[tested]


def song_year(path: Path) -> tuple[Rows, Rows]:
    """The publishers' split keeps each artist on one side. Their own file has no header."""
    has_header = pd.read_csv(path, nrows=0).columns[0] == "year"
    frame = pd.read_csv(path, header=None, skiprows=int(has_header), dtype=np.float32)
    rows = to_rows(frame.add_prefix("x"), "x0", "regression")
    cut = round(SONG_TRAINING_SHARE * len(rows))
    return rows[:cut], rows[cut:]


READERS = {"ct-slices": ct_slices, "song-year": song_year}
