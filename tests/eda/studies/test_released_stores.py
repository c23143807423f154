"""A study that version 0.1.0 stored goes on without repeating a run."""

import shutil
from pathlib import Path

import pytest

import eda
from eda.studies import study

FIXTURE = Path(__file__).parents[2] / "fixtures" / "study-v1-resume"


@pytest.mark.parametrize(("name", "count"), [("discrete", 19), ("reals", 14), ("named", 1)])
def test_every_preset_keeps_the_key_of_its_stored_runs(name, count, tmp_path, monkeypatch):
    """A key holds the class names and public attributes of an algorithm, and the space."""
    monkeypatch.setattr(study, "measure", lambda *_: {"stop_reason": "run again"})
    folder = shutil.copytree(FIXTURE, tmp_path / "study")
    runs = eda.Study.read(folder / f"{name}.toml").run(out=folder).runs
    assert runs.loc[runs["stop_reason"] == "run again", "algorithm"].tolist() == []
    assert runs["evaluations"].tolist() == [4] * count
