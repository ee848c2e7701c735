"""Keeps each job's figures for as long as its key and its data stay the same."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from . import data
from .measures import Figures
from .suite import Job

FOLDER = Path(os.environ.get("KEEPFIT_BENCH_CACHE", data.ROOT / ".cache/bench"))


def digest(texts: list[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def digest_of_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.exists() else "absent"


def digests_of_data(files: Iterable[str]) -> dict[str, str]:
    return {name: digest_of_file(data.FOLDER / name) for name in sorted(files)}


def write(record: Figures, path: Path) -> None:
    """Whole or not at all, since a run may be cut short, and two may share a folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_suffix(f".{os.getpid()}.part")
    part.write_text(json.dumps(record))
    part.replace(path)


def path_of(job: Job, key: str) -> Path:
    return FOLDER / f"{job.name}.{key}.json"


def store(job: Job, key: str, record: Figures, files: Iterable[str]) -> None:
    write({"data": digests_of_data(files), "record": record}, path_of(job, key))


def load(job: Job, key: str) -> Figures | None:
    path = path_of(job, key)
    if not path.exists():
        return None
    stored = json.loads(path.read_text())
    return dict(stored["record"]) if stored["data"] == digests_of_data(stored["data"]) else None
