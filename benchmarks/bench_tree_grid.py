"""Time 24 runs of the tree grid from an empty cache, against scikit-learn and imbalanced-learn.

    FRAUDLAB_DATA=DIRECTORY python benchmarks/bench_tree_grid.py [--samplings a,b] [--selections a]

fraudlab is timed as a command, including start-up, reading, metrics and saving the models. The
baseline gets the same rows already encoded, has its libraries imported, and computes only AUROC. It
reuses each resampling and selection for both models, and uses all cores where it can.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from arguments import create_parser
from imblearn import over_sampling, under_sampling
from sklearn import ensemble
from sklearn.feature_selection import RFECV
from sklearn.metrics import roc_auc_score
from timing import time_call, time_command

from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.data.claims import Claims
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.seeding import SeedKey, derive_seed

EXPERIMENT_OVERRIDES = ["experiment=tree_grid", "dataset=oracle_2024"]

GridAurocs = dict[tuple[str, str, str], float]  # by model, sampling and selection


class LabelledRows(NamedTuple):
    values: np.ndarray
    labels: np.ndarray

    def select_columns(self, indices: np.ndarray) -> "LabelledRows":
        return LabelledRows(self.values[:, indices], self.labels)


def run_fraudlab(samplings: str, selections: str, *, has_report: bool) -> tuple[float, GridAurocs]:
    with TemporaryDirectory() as directory:
        axes = [f"sampling={samplings}", f"selection={selections}"]
        output = [f"output_dir={directory}", "mlflow.enabled=false", f"report={has_report}"]
        timing, _ = time_command(["run", "-m", *EXPERIMENT_OVERRIDES, *axes, *output])
        (summary_path,) = Path(directory).glob("*/summary.csv")
        rows = list(csv.DictReader(summary_path.read_text().splitlines()))
    aurocs = {}
    for row in rows:
        # An axis with a single value may have no column.
        key = row["model"], row.get("sampling", samplings), row.get("selection", selections)
        aurocs[key] = float(row["auroc"])
    return timing.wall_seconds, aurocs


def load_partitions() -> list[Claims]:
    """Return the training, early stopping and test claims of fraudlab's runs."""
    overrides = [*EXPERIMENT_OVERRIDES, "model=gbm", "sampling=none", "selection=none"]
    spec = plan_sweep(overrides)[0].spec
    table = spec.dataset.load()
    (fold,) = spec.split.make_folds(table, spec.seed)
    seed = derive_seed(spec.seed, 0, SeedKey.EARLY_STOPPING_SPLIT)
    inner_split = spec.split.split_early_stopping(table, fold.train, seed)
    preprocessor = Preprocessor.fit(table, fold.train)
    return [preprocessor.transform(table, indices) for indices in (*inner_split, fold.test)]


def select_all(train: LabelledRows, validation: LabelledRows) -> np.ndarray:
    return np.arange(train.values.shape[1])


def select_by_elimination(train: LabelledRows, validation: LabelledRows) -> np.ndarray:
    values = np.concatenate([train.values, validation.values])
    labels = np.concatenate([train.labels, validation.labels])
    split = np.split(np.arange(len(labels)), [len(train.labels)])
    forest = ensemble.RandomForestClassifier(25, min_samples_leaf=10, n_jobs=-1, random_state=0)
    selector = RFECV(forest, cv=[split], scoring="roc_auc").fit(values, labels)
    return selector.get_support(indices=True)


def select_by_gbm_importance(train: LabelledRows, validation: LabelledRows) -> np.ndarray:
    ranker = ensemble.GradientBoostingClassifier(max_features=0.5, random_state=0).fit(*train)
    order = np.argsort(-ranker.feature_importances_)

    def score_subset(indices: np.ndarray) -> float:
        model = ensemble.HistGradientBoostingClassifier(
            learning_rate=0.25, max_iter=25, max_leaf_nodes=6, early_stopping=False
        ).fit(*train.select_columns(indices))
        scores = model.decision_function(validation.values[:, indices])
        return roc_auc_score(validation.labels, scores)

    sizes = np.unique(np.geomspace(1, len(order), 16).round().astype(int))
    return max((order[:size] for size in sizes), key=score_subset)


SELECTORS = {"none": select_all, "rfe": select_by_elimination, "gbmvi": select_by_gbm_importance}


def resample_rows(name: str, rows: LabelledRows, is_categorical: np.ndarray) -> LabelledRows:
    if name == "none":
        return rows
    samplers = {
        "smote": over_sampling.SMOTENC(is_categorical.tolist(), random_state=0),
        "rus": under_sampling.RandomUnderSampler(random_state=0),
        "ncr": under_sampling.NeighbourhoodCleaningRule(n_jobs=-1),
        "cnn": under_sampling.CondensedNearestNeighbour(random_state=0),
    }
    return LabelledRows(*samplers[name].fit_resample(*rows))


def evaluate_model(
    name: str,
    train: LabelledRows,
    validation: LabelledRows,
    test: LabelledRows,
    is_categorical: np.ndarray,
) -> float:
    """Fit "gbm" or "rf", and return its test AUROC."""
    if name == "gbm":
        model = ensemble.HistGradientBoostingClassifier(
            learning_rate=0.05,
            max_iter=2000,
            min_samples_leaf=10,
            l2_regularization=5,
            max_features=0.8,
            categorical_features=is_categorical,
            early_stopping=True,
            random_state=0,
        ).fit(*train, X_val=validation.values, y_val=validation.labels)
    else:
        model = ensemble.RandomForestClassifier(
            min_samples_leaf=10, max_features=0.33, n_jobs=-1, random_state=0
        ).fit(*train)
    return roc_auc_score(test.labels, model.predict_proba(test.values)[:, 1])


def run_baseline(
    samplings: Sequence[str], selections: Sequence[str]
) -> tuple[dict[str, float], GridAurocs]:
    """Return the seconds by resampler, selector and model, and the AUROCs."""
    partitions = load_partitions()
    is_categorical = np.array([column.role == "category" for column in partitions[0].columns])
    # imbalanced-learn accepts no missing values.
    train, validation, test = (
        LabelledRows(np.nan_to_num(claims.values), claims.known_labels) for claims in partitions
    )
    seconds: dict[str, float] = defaultdict(float)
    aurocs = {}
    for sampling in samplings:
        timing, resampled = time_call(partial(resample_rows, sampling, train, is_categorical))
        seconds[sampling] += timing.wall_seconds
        for selection in selections:
            timing, indices = time_call(partial(SELECTORS[selection], resampled, validation))
            seconds[selection] += timing.wall_seconds
            for model in ("gbm", "rf"):
                evaluate = partial(
                    evaluate_model,
                    model,
                    train=resampled.select_columns(indices),
                    validation=validation.select_columns(indices),
                    test=test.select_columns(indices),
                    is_categorical=is_categorical[indices],
                )
                timing, aurocs[model, sampling, selection] = time_call(evaluate)
                seconds[model] += timing.wall_seconds
    seconds.pop("none", None)
    return seconds, aurocs


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--samplings", default="none,smote,ncr,cnn", help="rus is also available")
    parser.add_argument("--selections", default="none,rfe,gbmvi")
    arguments = parser.parse_args()

    run_grid = partial(run_fraudlab, arguments.samplings, arguments.selections)
    seconds_without_report, aurocs = run_grid(has_report=False)
    seconds_with_report, _ = run_grid(has_report=True)
    step_seconds, baseline_aurocs = run_baseline(
        arguments.samplings.split(","), arguments.selections.split(",")
    )

    print(f"{'test AUROC':20}{'fraudlab':>10}{'baseline':>10}")
    for key, auroc in aurocs.items():
        print(f"{' '.join(key):20}{auroc:10.3f}{baseline_aurocs[key]:10.3f}")
    mean_auroc = np.mean(list(aurocs.values()))
    print(f"{'mean':20}{mean_auroc:10.3f}{np.mean(list(baseline_aurocs.values())):10.3f}")
    baseline_seconds = sum(step_seconds.values())
    totals = {"without report": seconds_without_report, "with report": seconds_with_report}
    for label, seconds in totals.items():
        print(
            f"{label:20}{seconds:9.1f}s{baseline_seconds:9.1f}s  {baseline_seconds / seconds:.1f}×"
        )
    steps = sorted(step_seconds, key=step_seconds.__getitem__, reverse=True)
    print("Baseline seconds:", ", ".join(f"{step} {step_seconds[step]:.1f}" for step in steps))


if __name__ == "__main__":
    main()
