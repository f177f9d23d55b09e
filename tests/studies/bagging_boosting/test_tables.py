from fraudlab.studies.bagging_boosting.results import StudyResults
from fraudlab.studies.bagging_boosting.tables import build_table_6


def test_build_table_6_marks_failed_run(results_with_failure):
    table = build_table_6(StudyResults([results_with_failure], test_train_ratio=15 / 70))
    assert ["2", "GBM+NCR", "– (0.845)", "– (0.274)", "–"] in table.rows
    assert "Failed runs" in table.note
