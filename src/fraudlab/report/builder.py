"""Assembling a sweep's report from its sections."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fraudlab.atomic_io import TEMPORARY_PREFIX, write_text_atomically
from fraudlab.formatting import format_count
from fraudlab.report.blocks import Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import format_label
from fraudlab.report.html_writer import render_page
from fraudlab.report.publishing import publish_report
from fraudlab.report.sections.ablation import build_ablation_section
from fraudlab.report.sections.curves import build_curves_section, build_scores_section
from fraudlab.report.sections.decisions import build_decisions_section
from fraudlab.report.sections.differences import build_differences_section
from fraudlab.report.sections.explanations.best_run import build_explanations_section
from fraudlab.report.sections.failures import build_failures_section
from fraudlab.report.sections.leaderboard import build_leaderboard_section
from fraudlab.report.sections.registry import build_predictor_sections
from fraudlab.report.sections.study import build_study_section
from fraudlab.report.sections.summary import build_summary_section
from fraudlab.report.sections.uncertainty import build_uncertainty_section
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.comparison import (
    ComparisonGroup,
    build_comparison_groups,
    get_primary_configuration,
)
from fraudlab.runs.loader import SweepResults

_MAX_DATASET_NAMES = 3
_OPTION_DESCRIPTIONS = {"split=forward": "split=forward (out-of-time validation)"}


def write_report(results: SweepResults, *, force: bool = False) -> list[Path]:
    """Write the page, its figures and its tables, from the sweep directory's files alone.

    Returns the files that were not replaced because the user edited them; `force` replaces those.
    """
    groups = build_comparison_groups(results)
    with (
        _freeze_existing_objects(),
        TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=results.directory) as temporary_directory,
    ):
        staging_directory = Path(temporary_directory)
        figure_writer = FigureWriter(staging_directory / "figures", results.caveat_names)
        table_writer = TableWriter(staging_directory / "tables", results.caveat_names)
        page = render_page(
            _format_title(results),
            _build_sections(results, groups, figure_writer, table_writer),
            subtitle=_format_subtitle(results, groups),
            command=results.record.command,
            caveats=results.caveat_names,
        )
        write_text_atomically(staging_directory / "report.html", page)
        return publish_report(staging_directory, results.directory, force=force)


@contextmanager
def _freeze_existing_objects() -> Iterator[None]:
    """Hide existing objects from the garbage collector, which drawing triggers many times."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _build_sections(
    results: SweepResults,
    groups: Sequence[ComparisonGroup],
    figure_writer: FigureWriter,
    table_writer: TableWriter,
) -> list[Section]:
    sections = [
        build_summary_section(results, groups),
        build_failures_section(results),
        build_study_section(results, table_writer),
    ]
    primary_configuration = get_primary_configuration(results, groups)
    if primary_configuration is None:
        return sections
    sections.append(build_leaderboard_section(results, groups, figure_writer, table_writer))
    if groups:
        sections += [
            build_differences_section(groups, figure_writer, table_writer),
            build_ablation_section(groups[0], figure_writer, table_writer),
            build_curves_section(results, groups, figure_writer),
        ]
    else:
        sections.append(build_scores_section(primary_configuration, figure_writer))
    sections += [
        build_decisions_section(primary_configuration, table_writer),
        *build_predictor_sections(results.directory, figure_writer),
        build_explanations_section(results.read_explanation(), figure_writer),
    ]
    if groups:
        sections.append(build_uncertainty_section(results, groups, figure_writer, table_writer))
    return sections


def _format_title(results: SweepResults) -> str:
    run_count = len(results.runs) + len(results.failures)
    if results.record.title.startswith("study-"):
        subject = f"The study “{results.record.title.removeprefix('study-')}”"
    elif run_count == 1 and results.runs:
        subject = format_label(results.configurations[0])
    else:
        subject = format_count(run_count, "run")
    dataset_names = dict.fromkeys(run.dataset_name for run in results.runs)
    if not dataset_names:
        return subject
    if len(dataset_names) > _MAX_DATASET_NAMES:
        return f"{subject} on {len(dataset_names)} data sets"
    return f"{subject} on {', '.join(dataset_names)}"


def _format_subtitle(results: SweepResults, groups: Sequence[ComparisonGroup]) -> str:
    if not results.runs:
        return ""
    claim_counts = [run.claim_count for run in results.runs]
    count_range = sorted({min(claim_counts), max(claim_counts)})
    parts = [" to ".join(f"{count:,}" for count in count_range) + " claims"]
    for config_group in ("split", "protocol"):
        options = dict.fromkeys(run.config["choices"][config_group] for run in results.runs)
        override = f"{config_group}={','.join(options)}"
        parts.append(_OPTION_DESCRIPTIONS.get(override, override))
    if len(groups) == 1:
        folds = groups[0].winner.first_run.read_test_predictions("label")
        labels = folds[0]["label"]
        test_size = f"{len(labels):,} claims with {format_count(labels.sum(), 'fraud')}"
        if len(folds) > 1:
            test_size = f"{len(folds)} folds of about {test_size}"
        parts.append(f"tested on {test_size}")
    if results.seed_count > 1:
        parts.append(f"{results.seed_count} seeds")
    return " · ".join(parts)
