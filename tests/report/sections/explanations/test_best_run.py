from fraudlab.explain.records import explain_model
from fraudlab.persistence.model_format import load_scorer
from fraudlab.report.blocks import ReportFigure
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.sections.explanations.best_run import build_explanations_section


def test_build_explanations_section_names_top_feature_in_each_figure(run_synthetic):
    scorer = load_scorer(run_synthetic("model=logistic")["folder"][0] / "model")
    record = explain_model(scorer, scorer.background)
    explanation = {"run": "model=logistic", "example": "row 0", "model": record}

    blocks = build_explanations_section(explanation, FigureWriter()).blocks

    figures = [block for block in blocks if isinstance(block, ReportFigure)]
    assert len(figures) == 4
    assert all(record["features"][0]["feature"] in figure.svg for figure in figures)


def test_build_explanations_section_without_explanation_is_empty():
    assert not build_explanations_section({}, FigureWriter()).blocks
