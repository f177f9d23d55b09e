"""Synthetic injury claims modelled on Brockett, Xia and Derrig (1998), with known labels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fraudlab.data.dataset import Dataset
from fraudlab.data.table import Table
from fraudlab.validation import check_integer, check_number

if TYPE_CHECKING:
    import pandas as pd

# The paper names the groups, but does not give their sizes.
FLAG_GROUP_SIZES = {
    "accident": 16,
    "claimant": 11,
    "insured": 8,
    "injury": 12,
    "treatment": 11,
    "wages": 7,
}
# The fractions of claims that each assessor rates at most 0, 3 and 6, from the paper's Table 1.
_RATING_FRACTIONS = {"adjuster": (0.43, 0.64, 0.81), "investigator": (0.40, 0.49, 0.65)}


@dataclass(frozen=True, kw_only=True)
class RedFlags(Dataset):
    """Generated claims with 65 binary red flags and two assessors' ratings.

    Attributes:
        rows: The number of claims.
        fraud_rate: The fraction of claims that are frauds.
        seed: The generator's seed. It is separate from a run's, so that runs share one table.
    """

    rows: int = 127
    fraud_rate: float = 0.35
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("dataset.rows", self.rows, 30, 1_000_000)
        check_integer("dataset.rows", self.rows)
        check_number("dataset.fraud_rate", self.fraud_rate, 0, 1, brackets="()")
        check_integer("dataset.seed", self.seed, minimum=0)

    def load(self) -> Table:
        frame = generate_claims(self.rows, fraud_rate=self.fraud_rate, seed=self.seed)
        return self.table_of(frame, synthetic=True)


def generate_claims(
    row_count: int = 127, *, fraud_rate: float = 0.35, seed: int = 0
) -> "pd.DataFrame":
    """Return an id, 65 flags, two ratings from 0 to 10 and a label for each claim.

    A fraud affects only some groups of flags, a quarter of the flags are uninformative, and the
    flags of a group are also correlated for reasons other than fraud.
    """
    import pandas as pd

    rng = np.random.default_rng(seed)
    group_count = len(FLAG_GROUP_SIZES)
    flag_groups = np.repeat(np.arange(group_count), list(FLAG_GROUP_SIZES.values()))
    flag_count = len(flag_groups)
    base_log_odds = rng.normal(-2.2, 0.7, flag_count)
    effect_sizes = rng.uniform(0.5, 2, flag_count) * (rng.random(flag_count) < 0.75)

    is_fraud = rng.permutation(row_count) < round(row_count * fraud_rate)
    severity = is_fraud * rng.gamma(4, 0.25, row_count)
    group_signal = severity[:, None] * (rng.random((row_count, group_count)) < 0.65)
    group_noise = rng.normal(0, 0.7, (row_count, group_count))
    log_odds = (
        base_log_odds + effect_sizes * group_signal[:, flag_groups] + group_noise[:, flag_groups]
    )
    flags = rng.logistic(size=log_odds.shape) < log_odds

    flag_names = [
        f"{group}_{number:02}"
        for group, size in FLAG_GROUP_SIZES.items()
        for number in range(1, size + 1)
    ]
    columns = {"claim_id": [f"BI-{number:04}" for number in range(1, row_count + 1)]}
    columns |= dict(zip(flag_names, flags.T.astype(np.int8), strict=True))
    for assessor, fractions in _RATING_FRACTIONS.items():
        # A rating combines the assessor's own flag weights, the latent severity and noise.
        flag_score = flags @ rng.exponential(size=flag_count)
        latent_score = flag_score / flag_score.std() + severity + rng.normal(0, 0.9, row_count)
        quantiles = (latent_score.argsort().argsort() + 0.5) / row_count
        ratings = np.interp(quantiles, (*fractions, 1), (0, 3, 6, 10))
        columns[assessor] = np.ceil(ratings).astype(int)
    return pd.DataFrame(columns | {"fraud": is_fraud.astype(int)})
