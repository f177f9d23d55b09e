import re

import fraudlab
from fraudlab.cache import Cache
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.report.blocks import ReportFigure
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.sections.registry import build_predictor_sections, write_predictor_figures
from fraudlab.runs.artifacts import save_predictor_artifacts
from fraudlab.runs.job import Job


def fit_and_save_artifacts(sweep_directory, *overrides):
    (planned_run,) = plan_sweep(["dataset=red_flags", *overrides])
    spec = planned_run.spec
    table = spec.dataset.load()
    model = fraudlab.load(Job(planned_run, table).run(sweep_directory, Cache()).directory)
    (fold,) = spec.split.make_folds(table, spec.seed)
    save_predictor_artifacts(model.scorer.predictor, model.scorer, table, fold, sweep_directory)
    return model


def test_build_predictor_sections_unlabelled_som(tmp_path):
    overrides = ["dataset.target=none", "model=som", "model.size=6", "model.maps=2"]
    model = fit_and_save_artifacts(tmp_path, *overrides)

    (section,) = build_predictor_sections(tmp_path, FigureWriter())

    regions, _, surfaces, planes = (b.svg for b in section.blocks if isinstance(b, ReportFigure))
    unit_counts = map(int, re.findall(r">(\d+)</text>", regions))
    region_counts = map(int, re.findall(r"\((\d+)\)</text>", regions))
    assert sum(unit_counts) == sum(region_counts) == len(model.provenance.training_hashes)
    assert "not suspicious" in surfaces
    assert all(name in planes for name in model.scorer.selected_features)

    claim = model.scorer.background.take(slice(1))
    (level_name,) = model.scorer.predictor.own_columns(claim)["suspicion"]
    (figure,) = write_predictor_figures(model.scorer.predictor, claim, FigureWriter())
    assert f"is {level_name} suspicious" in figure.title


def test_build_predictor_sections_unregistered_predictor(tmp_path):
    scorer = fit_and_save_artifacts(tmp_path, "model=logistic").scorer
    assert build_predictor_sections(tmp_path, FigureWriter()) == []
    assert write_predictor_figures(scorer.predictor, scorer.background, FigureWriter()) == []
