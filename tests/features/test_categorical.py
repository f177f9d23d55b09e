import numpy as np

from fraudlab.data.claims import Column


def test_fit_pools_rare_levels_and_encodes_missing(make_table, fit_and_reload):
    table = make_table({"make": ["a"] * 9 + ["b", "c", "?", "new"]})
    preprocessor = fit_and_reload(table, np.arange(12))
    assert preprocessor.columns[0].levels == ("a", "(other)", "(missing)")
    assert preprocessor.transform(table, np.arange(8, 13)).values[:, 0].tolist() == [0, 1, 1, 2, 1]


def test_fit_keeps_most_frequent_of_many_levels(make_table, fit_and_reload):
    towns = [f"town {index % 2000}" for index in range(10_000)] + ["town 1999"]
    levels = fit_and_reload(make_table({"town": towns})).columns[0].levels
    assert len(levels) == 101
    assert levels[-2:] == ("town 1999", "(other)")


def test_fit_with_codes_numbers_levels_alphabetically(make_table, preprocess_table):
    columns = {"a": ["low", "medium", "high"] * 3, "b": ["VW", "Audi", "Fiat"] * 3}
    claims = preprocess_table(make_table(columns), "codes")
    assert claims.columns[0] == Column("a", "number", ("high", "low", "medium"))
    assert claims.values[:3].tolist() == [[1, 2, 0], [2, 0, 1], [0, 1, 2]]
