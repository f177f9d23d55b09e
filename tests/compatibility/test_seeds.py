"""A changed seed changes every result that depends on it, without an error."""

import pytest

from fraudlab.seeding import SeedKey, derive_seed

# From the labels that follow seed 7 to the derived seed. Integers are fold or member numbers.
EXPECTED_SEEDS = {
    (0,): 465027223,
    (1,): 1414289716,
    (0, "resample"): 1485528440,
    (0, "hold back"): 1637699700,
    (0, "select"): 994218844,
    (0, "deal"): 1330093224,
    (0, "search"): 593875883,
    (0, "fit"): 1637185109,
    (0, "background"): 795258946,
    (0, "tuning"): 1421299470,
    (0, "validation"): 2120945275,
    ("inner",): 360874861,
    ("inner folds",): 753057756,
    ("test",): 685269972,
    ("repeat", 1): 136344680,
    ("member", 2): 1525984064,
    ("thin", 1000): 1428763083,
    ("audit", "sample"): 781225207,
    ("audit", "proxies"): 39546708,
    ("audit", "folds"): 1575026106,
    ("audit", "trees"): 888651939,
    ("audit", "hashes"): 1196255665,
}


@pytest.mark.parametrize("labels", EXPECTED_SEEDS, ids=str)
def test_derive_seed_matches_release(labels):
    keys = [SeedKey(label) if isinstance(label, str) else label for label in labels]
    assert derive_seed(7, *keys) == EXPECTED_SEEDS[labels]
