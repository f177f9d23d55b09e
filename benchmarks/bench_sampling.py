"""Time each resampler against imbalanced-learn's, on a sample of fraud_oracle.csv.

    FRAUDLAB_DATA=DIRECTORY python benchmarks/bench_sampling.py [--rows N] [NAME ...]

Both get integer codes, the only coding that all of imbalanced-learn's methods accept. Only
fraudlab's times include feature scaling. `smote_nc` keeps the categories, and compares to SMOTENC.
"""

from pathlib import Path
from typing import Any

import numpy as np
from arguments import create_parser
from hydra.utils import instantiate
from imblearn import combine, over_sampling, under_sampling
from omegaconf import OmegaConf
from real_data import load_oracle_claims
from timing import time_fastest_call

from fraudlab.cache import Cache
from fraudlab.data.claims import Claims
from fraudlab.models.inputs import Inputs
from fraudlab.sampling import apply_sampler

CONFIG_DIRECTORY = Path(__file__).parents[1] / "conf" / "sampling"
BASELINES = {
    "ros": over_sampling.RandomOverSampler(random_state=0),
    "rus": under_sampling.RandomUnderSampler(random_state=0),
    "smote": over_sampling.SMOTE(random_state=0),
    "adasyn": over_sampling.ADASYN(random_state=0),
    "enn": under_sampling.EditedNearestNeighbours(n_jobs=-1),
    "ncr": under_sampling.NeighbourhoodCleaningRule(n_jobs=-1),
    "oss": under_sampling.OneSidedSelection(random_state=0, n_jobs=-1),
    "tomek": under_sampling.TomekLinks(n_jobs=-1),
    "smote_enn": combine.SMOTEENN(random_state=0, n_jobs=-1),
    "smote_tomek": combine.SMOTETomek(random_state=0, n_jobs=-1),
    "cnn": under_sampling.CondensedNearestNeighbour(random_state=0),
}


def compare_samplers(
    label: str, option: str, claims: Claims, baseline: Any, baseline_inputs: np.ndarray
) -> None:
    sampler = instantiate(OmegaConf.load(CONFIG_DIRECTORY / f"{option}.yaml"))
    seconds, resampled = time_fastest_call(
        lambda: apply_sampler(sampler, claims, seed=0, cache=Cache())
    )
    baseline_seconds, (_, baseline_labels) = time_fastest_call(
        lambda: baseline.fit_resample(baseline_inputs, claims.labels)
    )
    print(
        f"{label:12}{seconds:12.3f}{baseline_seconds:12.3f}{baseline_seconds / seconds:8.1f}×"
        f"{len(resampled):15,}{len(baseline_labels):15,}"
    )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("names", nargs="*", default=["smote_nc", *BASELINES])
    parser.add_argument("--rows", type=int, default=10_794)
    arguments = parser.parse_args()
    coded_claims = load_oracle_claims(arguments.rows, "codes")
    scaled_inputs = Inputs.learn(coded_claims)(coded_claims)
    print(f"{len(coded_claims):,} claims, {len(coded_claims.columns)} columns")
    print(
        f"{'':12}{'fraudlab s':>12}{'imblearn s':>12}{'speedup':>9}"
        f"{'fraudlab rows':>15}{'imblearn rows':>15}"
    )
    for name in arguments.names:
        if name == "smote_nc":
            claims = load_oracle_claims(arguments.rows, "levels")
            is_categorical = [column.role != "number" for column in claims.columns]
            baseline = over_sampling.SMOTENC(is_categorical, random_state=0)
            compare_samplers(name, "smote", claims, baseline, np.nan_to_num(claims.values))
        else:
            compare_samplers(name, name, coded_claims, BASELINES[name], scaled_inputs)


if __name__ == "__main__":
    main()
