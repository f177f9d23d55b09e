"""The report's section on the winner's feature importance, with one example claim."""

from collections.abc import Mapping
from typing import Any

from fraudlab.report.blocks import Block, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.sections.explanations.figures import (
    write_beeswarm,
    write_break_down,
    write_importance,
    write_shap_waterfall,
)
from fraudlab.runs.loader import EXPLANATION_FILE_NAME

_NAMED_FEATURE_COUNT = 3


def build_explanations_section(
    explanation: Mapping[str, Any], figure_writer: FigureWriter
) -> Section:
    """Build the section from the contents of explanation.json, which may be empty."""
    if not explanation:
        return Section("Explanations", [])
    record = explanation["model"]
    claim_name = explanation["example"]
    feature_names = [feature["feature"] for feature in record["features"][:_NAMED_FEATURE_COUNT]]
    blocks: list[Block] = [
        f"In {explanation['run']}, these features have the largest mean absolute SHAP value: "
        f"{', '.join(feature_names)}. That shows what the model uses, not what causes fraud.",
        write_beeswarm(record, figure_writer),
        write_importance(record, figure_writer),
        f"Of the claims in the first plot, {claim_name} has the highest score; its attributions "
        f"follow. {EXPLANATION_FILE_NAME} holds the values, and fraudlab explain computes them for "
        "any claim.",
        write_shap_waterfall(record["example"], figure_writer, claim_name),
        write_break_down(record["example"], figure_writer, claim_name),
    ]
    return Section("Explanations", blocks)
