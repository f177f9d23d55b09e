"""The model-specific parts of the pages, registered by predictor type."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fraudlab.data.claims import Claims
from fraudlab.models.contract import Predictor
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.report.blocks import ReportFigure, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.sections.som import build_som_section, write_claim_surface


@dataclass(frozen=True)
class PredictorRenderer:
    """What one type of predictor adds to the pages.

    Attributes:
        build_section: Builds a report section from the files that `save_predictor_artifacts` left
            in a sweep directory. It returns None if there are none.
        write_claim_figure: Renders a figure of one preprocessed claim under the given predictor.
    """

    build_section: Callable[[Path, FigureWriter], Section | None]
    write_claim_figure: Callable[[Any, Claims, FigureWriter], ReportFigure]


RENDERERS: dict[type, PredictorRenderer] = {
    SOMPredictor: PredictorRenderer(build_som_section, write_claim_surface),
}


def build_predictor_sections(sweep_directory: Path, figure_writer: FigureWriter) -> list[Section]:
    sections = (
        renderer.build_section(sweep_directory, figure_writer) for renderer in RENDERERS.values()
    )
    return [section for section in sections if section is not None]


def write_predictor_figures(
    predictor: Predictor, claim: Claims, figure_writer: FigureWriter
) -> list[ReportFigure]:
    return [
        renderer.write_claim_figure(predictor, claim, figure_writer)
        for predictor_type, renderer in RENDERERS.items()
        if isinstance(predictor, predictor_type)
    ]
