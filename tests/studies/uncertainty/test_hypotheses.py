import numpy as np

from fraudlab.studies.uncertainty.hypotheses import evaluate_score_hypotheses
from fraudlab.studies.uncertainty.published import TABLE_4, TABLE_4_HEADINGS


def evaluate_table(table):
    grids = dict(zip(TABLE_4_HEADINGS, np.moveaxis(table, -1, 0), strict=True))
    grids["separation"] = grids["mean_fraud"] - grids["mean_legit"]
    return list(evaluate_score_hypotheses(grids))


def test_evaluate_score_hypotheses_supports_all_on_published_values():
    results = evaluate_table(TABLE_4)
    assert [result.is_supported for result in results] == [True] * 8
    assert "+65% to +299%" in results[3].evidence


def test_evaluate_score_hypotheses_supports_none_on_inverted_values():
    results = evaluate_table(1 / TABLE_4 * [0.01, 0.1, 1, 1])
    assert [result.is_supported for result in results] == [False] * 8


def test_evaluate_score_hypotheses_brackets_negative_ranges():
    swapped_classes = TABLE_4[..., [1, 0, 2, 3]]
    assert (
        "from [-0.097, -0.078] to [-0.344, -0.164]" in evaluate_table(swapped_classes)[1].evidence
    )
