import importlib
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from fraudlab.cache import Cache
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.hashing import compute_hash, import_graph, user_code

MODEL_SOURCE = """
import numpy as np
{top_level}

class Model:
    stops_early = False

    def fit(self, training):
        self.score = self.get_score()
        return self

    def draws(self, claims):
        return np.full((1, len(claims)), self.score)

    def get_score(self):
        {in_function}
        return SCORE
"""
MODEL_CONFIG = "# @package _global_\ndefaults: [/uq: own]\nmodel: {_target_: own.model.Model}\n"


@pytest.fixture
def create_project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(user_code, "_recorded_modules", {})

    def write_project(top_level="", in_function="", name="project"):
        files = {
            "model/own.yaml": MODEL_CONFIG,
            "own/__init__.py": "",
            "own/model.py": MODEL_SOURCE.format(top_level=top_level, in_function=in_function),
            "own/indirect.py": "from .nested.values import SCORE",
            "own/nested/values.py": "SCORE = 0.1",
            "own/unrelated.py": "",
        }
        for relative_path, text in files.items():
            (path := tmp_path / name / relative_path).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return tmp_path / name

    yield write_project
    for name in [name for name in sys.modules if name.partition(".")[0] == "own"]:
        del sys.modules[name]


def set_score(project, score):
    """Keep the size and the modification time, by which Python validates bytecode."""
    status = (path := project / "own/nested/values.py").stat()
    path.write_text(f"SCORE = {score}")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def build_model(project):
    return plan_sweep(["model=own"], config_dir=project)[0].spec.model


@pytest.mark.parametrize(
    ("top_level", "in_function"),
    [
        ("from own.indirect import SCORE", ""),
        ("", "from .indirect import SCORE"),
        ("", "from .nested import values; SCORE = values.SCORE"),
        ("import importlib", "SCORE = importlib.import_module('own.indirect').SCORE"),
        ("import importlib", "SCORE = importlib.import_module('own.' + 'indirect').SCORE"),
    ],
)
def test_plan_reloads_edited_dependency(create_project, top_level, in_function):
    project = create_project(top_level, in_function)
    hashes = []
    for score in (0.1, 0.2, 0.1):
        set_score(project, score)
        model = build_model(project)
        hashes.append(compute_hash(model))
        assert model.get_score() == score
    assert hashes[0] == hashes[2] != hashes[1]


def test_plan_keeps_modules_after_unrelated_edit(create_project):
    project = create_project("from own.indirect import SCORE")
    model = build_model(project)
    (project / "own/unrelated.py").write_text("VALUE = 1")
    assert type(build_model(project)) is type(model)


def test_plan_reloads_module_edited_before_first_run(create_project):
    project = create_project("from own.indirect import SCORE")
    sys.path.append(str(project))
    old_class = importlib.import_module("own.model").Model
    set_score(project, 0.2)
    model = build_model(project)
    assert model.get_score() == 0.2
    assert compute_hash(old_class()) != compute_hash(model)


def test_plan_imports_from_latest_config_dir(create_project):
    first, second = (create_project("from .indirect import SCORE", name=name) for name in "ab")
    set_score(second, 0.2)
    assert [build_model(path).get_score() for path in (first, second, first)] == [0.1, 0.2, 0.1]


def test_run_recomputes_after_dependency_edit(create_project, run_synthetic):
    project = create_project(in_function="from .indirect import SCORE")
    for score in (0.1, 0.2):
        set_score(project, score)
        (directory,) = run_synthetic("model=own", config_dir=project).folder
        scores = pd.read_parquet(directory / "predictions.parquet").score
        assert np.allclose(scores, score)


def test_digest_is_equal_across_processes_until_dependency_changes(create_project):
    project = create_project("from own.indirect import SCORE")
    script = "import fraudlab.hashing as h, own.model as m; print(h.compute_hash(m.Model()))"
    compute_hash = partial(subprocess.check_output, [sys.executable, "-c", script], cwd=project)
    hashes = [compute_hash(), compute_hash()]
    set_score(project, 0.25)
    assert hashes[0] == hashes[1] != compute_hash()


def test_digest_differs_for_script_class_in_worker():
    first, second = (type("Model", (), {"__module__": "__main__"}) for _ in range(2))
    assert compute_hash(first()) != compute_hash(second())


def test_digest_includes_function_of_partial():
    assert compute_hash(partial(min, 1)) != compute_hash(partial(max, 1))


def test_fetch_stores_nothing_when_source_changes_meanwhile(create_project, tmp_path):
    project = create_project(in_function="from .indirect import SCORE")
    model, cache = build_model(project), Cache(tmp_path / "cache")

    def compute():
        (project / "own/nested/values.py").write_text("SCORE = 0.25")
        return {"score": np.array(model.get_score())}

    assert cache.get_or_compute_arrays("fit", model, compute)["score"] == 0.25
    assert cache.list_entries() == []


def test_build_import_graph_identifies_distributions_by_version(create_project):
    sys.path.append(str(create_project(in_function="import json, sklearn.svm, absent_module")))
    modules, distributions = import_graph.build_import_graph(["own.model"])
    assert (set(modules), distributions) == ({"own", "own.model"}, {"numpy", "scikit-learn"})
    assert import_graph.describe_distribution("scikit-learn")["numpy"] == np.__version__
