import shutil
from pathlib import Path

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy of `format-1/`, as the working directory."""
    directory = shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "project")
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def dataset_overrides(project):
    """The table that the fixtures were fitted on."""
    return [
        "dataset=file",
        "dataset.path=training.csv",
        "dataset.target=fraud",
        "dataset.id=claim_id",
        "dataset.time=claim_date",
    ]
