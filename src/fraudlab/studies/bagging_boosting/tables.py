"""The paper's Tables 6 and 7, the tuned parameters and the winner of each stage."""

from collections import Counter
from collections.abc import Mapping, Sequence

from fraudlab.evaluation.statistics import Estimate, apply_holm_correction
from fraudlab.recipe import TuningResult
from fraudlab.studies.bagging_boosting.published import (
    STAGE_5,
    STAGES,
    TABLE_6,
    TABLE_7,
    Technique,
    format_option,
)
from fraudlab.studies.bagging_boosting.results import StudyResults
from fraudlab.studies.results import StudyTable

TuningResults = Mapping[tuple[str, int], TuningResult]  # by model and seed

_METRICS = ("auroc", "auprc")


def build_tuning_table(tuning_results: TuningResults, notes: Sequence[str]) -> StudyTable:
    rows = []
    for (model, seed), result in tuning_results.items():
        settings = " ".join(f"{name}={value}" for name, value in result.settings.items())
        aurocs = [f"{result.untuned_auroc:.3f}", f"{result.auroc:.3f}"]
        rows.append(
            [format_option(model), str(seed), settings or "unchanged: no trial was better", *aurocs]
        )
    return StudyTable(
        name="tuning",
        title="Tuning: cross-validated AUROC within the training rows",
        headings=["Model", "Seed", "Settings", "Before", "After"],
        rows=rows,
        label_column_count=3,
        note=" ".join(notes),
    )


def build_table_6(results: StudyResults, extra_notes: Sequence[str] = ()) -> StudyTable:
    techniques = sorted(TABLE_6, key=lambda technique: technique.stage_number)
    gains = results.estimate_baseline_gains(
        technique for technique in techniques if technique.stage_number > 1
    )
    gain_cells = _format_gains(gains)
    rows = []
    for technique in techniques:
        metric_cells = [
            f"{results.estimate_metric(technique, metric)} ({TABLE_6[technique][metric]:.3f})"
            for metric in _METRICS
        ]
        labels = [str(technique.stage_number), str(technique)]
        rows.append([*labels, *metric_cells, gain_cells.get(technique, "")])

    notes = [
        "Stages 4 and 5 use the paper's combination.",
        "Gain is the AUROC difference from the same model in stage 1.",
    ]
    if results.seed_count > 1:
        notes.append(
            "*: significant (p < 0.05, corrected resampled t-test); **: significant after Holm's "
            f"correction for {len(gains)} comparisons."
        )
    else:
        notes.append("A significance test needs several splits: add seeds=10.")
    if any(result.error for runs in results.seed_results for result in runs.values()):
        notes.append("Failed runs are excluded.")
    aggregation = _describe_aggregation(results)
    return StudyTable(
        name="table_6",
        title=f"Table 6: test rows{aggregation}, with the published values in brackets",
        headings=["Stage", "Technique", "AUROC", "AUPRC", "Gain"],
        rows=rows,
        label_column_count=2,
        note=" ".join([*notes, *extra_notes]),
    )


def build_winner_table(results: StudyResults, decide_on: str) -> StudyTable:
    rows = []
    for stage, winners in results.select_stage_winners().items():
        metric_cells = [f"{results.estimate_metric(winners, metric)}" for metric in _METRICS]
        gain = results.estimate_gain(winners, Technique("gbm"))
        rows.append([stage, _format_most_common(winners), *metric_cells, f"{gain:+}"])
    note = "Stages 4 and 5 combine the winners of stages 2 and 3."
    if results.seed_count > 1:
        note += " Each seed selects its own winner; the most frequent one is named."
    aggregation = _describe_aggregation(results)
    return StudyTable(
        name="winners",
        title=f"Winners, selected on {decide_on} rows: test metrics{aggregation}",
        headings=["Stage", "Winner", "AUROC", "AUPRC", "Gain over GBM"],
        rows=rows,
        label_column_count=2,
        note=note,
    )


def build_table_7(results: StudyResults, extra_notes: Sequence[str] = ()) -> StudyTable:
    published = [*TABLE_7, ("The paper", str(STAGE_5), TABLE_6[STAGE_5]["auroc"])]
    rows = [[source, model, f"{auroc:.3f}"] for source, model, auroc in published]
    stage_5_auroc = results.estimate_metric(STAGE_5)
    rows.append(["This study, the paper's model", str(STAGE_5), f"{stage_5_auroc}"])
    winners = results.select_winners(STAGES)
    winner_auroc = results.estimate_metric(winners)
    rows.append(["This study, its own winner", _format_most_common(winners), f"{winner_auroc}"])
    return StudyTable(
        name="table_7",
        title="Table 7: prior work",
        headings=["Source", "Model", "AUROC"],
        rows=rows,
        label_column_count=2,
        note=" ".join(["Each publication uses its own features and split.", *extra_notes]),
    )


def _format_gains(gains: Mapping[Technique, Estimate]) -> dict[Technique, str]:
    """Format each gain, marked * if significant and ** if so after Holm's correction."""
    cells = {}
    holm_results = apply_holm_correction(list(gains.values()))
    for (technique, gain), is_holm_significant in zip(gains.items(), holm_results, strict=True):
        if is_holm_significant:
            cells[technique] = f"** {gain:+}"
        elif gain.is_significant:
            cells[technique] = f"* {gain:+}"
        else:
            cells[technique] = f"{gain:+}"
    return cells


def _format_most_common(winners: Sequence[Technique | None]) -> str:
    """Return, for example, "GBM+NCR (4/10)"."""
    counts = Counter(winner for winner in winners if winner is not None)
    if not counts:
        return "–"
    technique, count = counts.most_common(1)[0]
    return f"{technique} ({count}/{len(winners)})" if len(winners) > 1 else str(technique)


def _describe_aggregation(results: StudyResults) -> str:
    if results.seed_count == 1:
        return ""
    return f", mean ± 95% confidence interval over {results.seed_count} seeds"
