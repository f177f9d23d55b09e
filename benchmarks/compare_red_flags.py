"""Compare the holdout AUROC of unsupervised rankings of real claims with a count of red flags.

FRAUDLAB_DATA=DIRECTORY python benchmarks/compare_red_flags.py [--splits N]
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from arguments import create_parser
from real_data import get_data_path
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest

from fraudlab.data.claims import Claims
from fraudlab.data.dataset import Dataset, File
from fraudlab.data.splits import Holdout
from fraudlab.data.table import Table
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.evaluation.statistics import Estimate
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.models.contract import Training
from fraudlab.models.som.encoding import PatternEncoder
from fraudlab.models.som.feature_map import FeatureMap
from fraudlab.models.som.levels import SUSPICION_LEVELS

SPLIT = Holdout(test=0.4, validation=0)

# From the training claims, the test claims and a seed to the test scores.
ScoringMethod = Callable[[Claims, Claims, int], np.ndarray]


def load_derrig() -> Table:
    """Expand the groups: each row represents r2 claims with equal flags, r1 of them frauds."""
    groups = pd.read_csv(get_data_path("derrig_fraudulent_grouped.csv"))
    claims = groups.loc[groups.index.repeat(groups["r2"])]
    claims = claims.assign(fraud=claims.groupby(level=0).cumcount() < claims["r1"])
    frame = claims.drop(columns=["r1", "r2"]).reset_index(drop=True)
    return Dataset(name="Derrig", target="fraud").table_of(frame)


def load_simpip() -> Table:
    return File(path=get_data_path("SimPIP.csv"), target="Suspicion", positive=2, id="ID").load()


def encode_flags(claims: Claims) -> np.ndarray:
    """Return the binary columns, which are every method's only input."""
    return PatternEncoder.from_claims(claims, only_flags=True)(claims).astype(np.float64)


def score_by_flag_count(train: Claims, test: Claims, seed: int) -> np.ndarray:
    return encode_flags(test).sum(axis=1)


def score_by_feature_map(model: FeatureMap, train: Claims, test: Claims, seed: int) -> np.ndarray:
    return model.fit(Training(train, seed)).draws(test).mean(axis=0, dtype=np.float64)


def score_by_pridit(train: Claims, test: Claims, seed: int) -> np.ndarray:
    """Project on the first principal component of the RIDIT scores, each of unit norm."""
    flags = encode_flags(train)
    # A RIDIT is the fraction below a value minus that above it. For a flag, that is flag − rate.
    rates = flags.mean(axis=0)
    norms = np.linalg.norm(flags - rates, axis=0)
    norms[norms == 0] = np.inf
    weights = np.linalg.svd((flags - rates) / norms, full_matrices=False).Vh[0]
    return (encode_flags(test) - rates) / norms @ weights * np.sign(weights.sum())


def score_by_k_means(train: Claims, test: Claims, seed: int) -> np.ndarray:
    """Fit one cluster per suspicion level, and score by the flag sum of the nearest centre."""
    clusters = KMeans(len(SUSPICION_LEVELS), n_init=10, random_state=seed).fit(encode_flags(train))
    return clusters.cluster_centers_.sum(axis=1)[clusters.predict(encode_flags(test))]


def score_by_isolation_forest(train: Claims, test: Claims, seed: int) -> np.ndarray:
    forest = IsolationForest(random_state=seed).fit(encode_flags(train))
    return -forest.score_samples(encode_flags(test))


# The first method is the reference.
METHODS: dict[str, ScoringMethod] = {
    "Count of flags": score_by_flag_count,
    "Feature map": partial(score_by_feature_map, FeatureMap()),
    "Feature map, emphasis=0": partial(score_by_feature_map, FeatureMap(emphasis=0)),
    "PRIDIT": score_by_pridit,
    "k-means": score_by_k_means,
    "Isolation forest": score_by_isolation_forest,
}


def compare_methods(table: Table, split_count: int) -> None:
    assert table.labels is not None
    aurocs = np.empty((len(METHODS), split_count))
    for seed in range(split_count):
        (fold,) = SPLIT.make_folds(table, seed)
        preprocessor = Preprocessor.fit(table, fold.train)
        train = replace(preprocessor.transform(table, fold.train), labels=None)
        test = replace(preprocessor.transform(table, fold.test), labels=None)
        for index, score_claims in enumerate(METHODS.values()):
            scores = score_claims(train, test, seed)
            aurocs[index, seed] = compute_auroc(table.labels[fold.test], scores)

    flags = ", ".join(column.name for column in train.columns if column.flag)
    print(f"\n{table.name}: {len(table):,} claims, {table.labels.sum()} frauds; flags: {flags}")
    print(f"{'':25}{'AUROC':>6}{'SD':>7}{'Gain, 95% interval':>22}{'Wins':>7}{'Losses':>8}")
    for name, method_aurocs in zip(METHODS, aurocs, strict=True):
        gains = (method_aurocs - aurocs[0]).round(12)
        mean_gain = f"{Estimate.from_splits(gains, len(fold.test) / len(fold.train)):+}"
        print(
            f"{name:25}{method_aurocs.mean():6.3f}{method_aurocs.std(ddof=1):7.3f}{mean_gain:>22}"
            f"{np.sum(gains > 0):7}{np.sum(gains < 0):8}",
            flush=True,
        )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--splits", type=int, default=50)
    split_count = parser.parse_args().splits
    for load_table in (load_derrig, load_simpip):
        compare_methods(load_table(), split_count)


if __name__ == "__main__":
    main()
