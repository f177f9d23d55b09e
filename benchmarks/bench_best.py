"""Compare `model=blend` with FLAML and three default models, on the same data and on one core.

    pip install flaml catboost xgboost
    OMP_NUM_THREADS=1 python benchmarks/bench_best.py results.jsonl [--cases ...] [--seeds ...]

The datasets are read from FRAUDLAB_DATA. Results are appended to the file, and those already in it
are skipped, so several processes can divide the seeds. FLAML's budgets are one and two times the
blend's time on that seed. They are wall-clock budgets, so keep the machine idle.
"""

import json
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from arguments import create_parser
from catboost import CatBoostClassifier
from flaml import AutoML
from lightgbm import LGBMClassifier
from real_data import get_data_path
from timing import time_call

from fraudlab.cache import Cache
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.data.claims import Claims
from fraudlab.evaluation.curves import compute_auroc, compute_average_precision
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.models.contract import Training
from fraudlab.models.logistic import Logistic
from fraudlab.pipeline import FitContext, fit_pipeline

PredictFunction = Callable[[Claims], np.ndarray]
ResultRow = dict[str, Any]

CASE_OVERRIDES = {
    "forward": "dataset=oracle split=forward",
    "random": "dataset=oracle split=three_way",
    "caravan": "dataset=file dataset.target=CARAVAN dataset.drop=[ORIGIN] split=three_way",
    "claims": "dataset=file dataset.target=fraud_reported split=three_way",
}
CASE_FILE_NAMES = {"caravan": "caravan-insurance-challenge.csv", "claims": "insurance_claims.csv"}


def convert_to_frame(claims: Claims) -> pd.DataFrame:
    """Give categories the pandas dtype, so that each baseline applies its own encoding."""
    frame = pd.DataFrame(claims.values).add_prefix("x")
    for name, column in zip(frame, claims.columns, strict=True):
        if column.role == "category":
            codes = frame[name].fillna(-1).astype(int)
            frame[name] = pd.Categorical(codes, range(-1, len(column.levels)))
    return frame


def fit_estimator(estimator: Any, claims: Claims, **fit_parameters: object) -> PredictFunction:
    estimator.fit(convert_to_frame(claims), claims.labels, **fit_parameters)
    return lambda test_claims: estimator.predict_proba(convert_to_frame(test_claims))[:, 1]


def fit_lightgbm(claims: Claims, seed: int) -> PredictFunction:
    return fit_estimator(LGBMClassifier(random_state=seed, n_jobs=1, verbosity=-1), claims)


def fit_catboost(claims: Claims, seed: int) -> PredictFunction:
    estimator = CatBoostClassifier(random_seed=seed, thread_count=1, allow_writing_files=False)
    categories = [index for index, column in enumerate(claims.columns) if column.role == "category"]
    return fit_estimator(estimator, claims, cat_features=categories, verbose=False)


def fit_logistic(claims: Claims, seed: int) -> PredictFunction:
    predictor = Logistic().fit(Training(claims, seed))
    return lambda test_claims: predictor.draws(test_claims)[0]


def fit_flaml(
    claims: Claims, seed: int, *, budget_seconds: float, is_temporal: bool
) -> PredictFunction:
    automl = AutoML(
        task="classification",
        metric="roc_auc",
        time_budget=budget_seconds,
        split_type="time" if is_temporal else "auto",
        n_jobs=1,
        seed=seed,
        verbose=0,
        mlflow_logging=False,
    )
    # FLAML's CatBoost learner writes into the working directory.
    with TemporaryDirectory() as directory, chdir(directory):
        return fit_estimator(automl, claims)


def evaluate_method(fit: Callable[[], PredictFunction], test_claims: Claims) -> ResultRow:
    fit_timing, predict = time_call(fit)
    predict_timing, scores = time_call(partial(predict, test_claims))
    return {
        "auroc": compute_auroc(test_claims.known_labels, scores),
        "auprc": compute_average_precision(test_claims.known_labels, scores),
        "fit_wall_seconds": fit_timing.wall_seconds,
        "fit_cpu_seconds": fit_timing.cpu_seconds,
        "microseconds_per_row": 1e6 * predict_timing.cpu_seconds / len(test_claims),
    }


def run_case(case: str, seed: int) -> list[ResultRow]:
    overrides = [*CASE_OVERRIDES[case].split(), "model=blend", f"seed={seed}"]
    if case in CASE_FILE_NAMES:
        overrides.append(f"dataset.path={get_data_path(CASE_FILE_NAMES[case])}")
    spec = plan_sweep(overrides)[0].spec
    table = spec.dataset.load()
    (fold,) = spec.split.make_folds(table, seed)
    train_indices = fold.train
    if spec.split.is_temporal:
        assert table.time is not None
        train_indices = fold.train[np.argsort(table.time[fold.train], kind="stable")]
    # The baselines get every feature that the search does, including the time features.
    preprocessor = Preprocessor.fit(table, fold.train, include_time_features=True)
    train_claims = preprocessor.transform(table, train_indices)
    test_claims = preprocessor.transform(table, fold.test)

    def fit_blend() -> PredictFunction:
        result = fit_pipeline(spec, table, fold, FitContext(Cache()))
        # A note means that the budget ended the search, which makes the result machine-dependent.
        assert not result.metadata.notes, result.metadata.notes
        return lambda claims: result.scorer.predict_claims(claims).score

    results = {"blend": evaluate_method(fit_blend, test_claims)}
    baselines: dict[str, Callable[[Claims, int], PredictFunction]] = {
        f"FLAML, {factor}× the time": partial(
            fit_flaml,
            budget_seconds=factor * results["blend"]["fit_wall_seconds"],
            is_temporal=spec.split.is_temporal,
        )
        for factor in (1, 2)
    }
    baselines |= {"CatBoost": fit_catboost, "LightGBM": fit_lightgbm, "logistic": fit_logistic}
    for name, fit in baselines.items():
        results[name] = evaluate_method(partial(fit, train_claims, seed), test_claims)
    return [{"case": case, "seed": seed, "method": name} | row for name, row in results.items()]


def summarize_results(results: pd.DataFrame) -> pd.DataFrame:
    """Return the means over seeds, and the blend's paired AUROC gain with its standard error."""
    blend_aurocs = results[results.method == "blend"].set_index(["case", "seed"]).auroc
    results = results.join(blend_aurocs.rename("blend_auroc"), on=["case", "seed"])
    results["blend_gain"] = results.pop("blend_auroc") - results.auroc
    groups = results.groupby(["case", "method"])
    means = groups.mean().drop(columns="seed")
    return means.assign(
        gain_error=groups.blend_gain.sem(), auroc_sd=groups.auroc.std(), seed_count=groups.size()
    )


def read_results(path: Path) -> list[ResultRow]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("results_path", type=Path)
    parser.add_argument("--cases", nargs="*", choices=CASE_OVERRIDES, default=CASE_OVERRIDES)
    parser.add_argument("--seeds", nargs="*", type=int, default=range(10))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    path = arguments.results_path
    path.touch()
    for case in arguments.cases:
        for seed in arguments.seeds:
            if (case, seed) not in {(row["case"], row["seed"]) for row in read_results(path)}:
                lines = "".join(f"{json.dumps(row)}\n" for row in run_case(case, seed))
                with path.open("a") as file:
                    file.write(lines)
    print(summarize_results(pd.DataFrame(read_results(path))).round(4).to_string())


if __name__ == "__main__":
    main()
