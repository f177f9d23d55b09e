from dataclasses import replace

import numpy as np

from fraudlab.data.claims import Column


def test_fit_ignores_labels_and_other_rows(make_table, fit_and_reload):
    table = make_table(
        {"make": ["a", "b"] * 10 + ["c", ""], "size": ["low", "medium"] * 10 + ["high"] * 2}
    )
    preprocessor = fit_and_reload(table, np.arange(20))
    assert preprocessor.columns[:2] == (
        Column("make", "category", ("a", "b")),
        Column("size", "ordered", ("low", "medium")),
    )
    assert np.isnan(preprocessor.transform(table, np.array([20, 21])).values[:, :2]).all()
    assert fit_and_reload(replace(table, labels=None), np.arange(20)) == preprocessor


def test_fit_prefers_own_column_to_derived_feature(make_table, fit_and_reload):
    dates = np.datetime64("2024-01-01") + np.arange(0, 300, 10)
    table = make_table({"loss": dates, "month of loss": np.arange(30) / 4})
    feature = fit_and_reload(table).get_feature("month of loss")
    assert feature.source_columns == ("month of loss",)


def test_transform_matches_each_feature_across_blocks(make_table, fit_and_reload):
    rng = np.random.default_rng(0)
    loss = np.datetime64("2024-01-01") + rng.integers(0, 300, 25_000)
    table = make_table({"loss": loss, "bound": loss - 400, "make": rng.choice([*"abc"], 25_000)})
    preprocessor = fit_and_reload(table)
    row_indices = rng.permutation(25_000)
    expected = [feature.transform(table, row_indices) for feature in preprocessor.features]
    np.testing.assert_array_equal(preprocessor.transform(table, row_indices).values.T, expected)


def test_select_features_drops_unused_sources(claim_rows, write_rows, load_file, fit_and_reload):
    preprocessor = fit_and_reload(load_file(write_rows(claim_rows), missing={"age": 0}))
    selected = preprocessor.select_features(["amount", "month of reported"])
    assert [source.name for source in selected.sources] == ["amount", "reported"]
