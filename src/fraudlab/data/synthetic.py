"""Synthetic claims with the columns of the real vehicle claims, and known fraud probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fraudlab.data.dataset import Dataset
from fraudlab.data.table import Table
from fraudlab.validation import check_integer, check_number

if TYPE_CHECKING:
    import pandas as pd

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_YEAR_WEIGHTS = {1994: 40, 1995: 34, 1996: 26}
_AGE_BANDS = {16: "16 to 17", 18: "18 to 20", 21: "21 to 25", 26: "26 to 30", 31: "31 to 35"}
_AGE_BANDS |= {36: "36 to 40", 41: "41 to 50", 51: "51 to 65", 66: "over 65"}

# The columns that are sampled independently, with the relative weight of each level.
_LEVEL_WEIGHTS: dict[str, Any] = {
    "Make": {"Pontiac": 25, "Toyota": 20, "Honda": 20, "Mazda": 15, "Chevrolet": 10}
    | {"Ford": 5, "VW": 3, "Dodge": 1, "Saab": 0.7, "BMW": 0.3},
    "AccidentArea": {"Urban": 9, "Rural": 1},
    "Sex": {"Male": 4, "Female": 1},
    "MaritalStatus": {"Married": 67, "Single": 30, "Divorced": 2, "Widow": 1},
    "Fault": {"Policy Holder": 7, "Third Party": 3},
    "VehicleCategory": {"Sedan": 60, "Sport": 35, "Utility": 5},
    "VehiclePrice": {"less than 20000": 8, "20000 to 29000": 50, "30000 to 39000": 22}
    | {"40000 to 59000": 5, "60000 to 69000": 2, "more than 69000": 13},
    "RepNumber": dict.fromkeys(range(1, 17), 1),
    "Deductible": {300: 1, 400: 93, 500: 3, 700: 3},
    "DriverRating": dict.fromkeys(range(1, 5), 1),
    "Days_Policy_Accident": {"none": 1, "1 to 7": 1, "8 to 15": 1, "15 to 30": 1}
    | {"more than 30": 96},
    "Days_Policy_Claim": {"none": 0.5, "8 to 15": 0.5, "15 to 30": 1, "more than 30": 98},
    "PastNumberOfClaims": {"none": 28, "1": 24, "2 to 4": 35, "more than 4": 13},
    "AgeOfVehicle": {"new": 3, "2 years": 2, "3 years": 2, "4 years": 3, "5 years": 10}
    | {"6 years": 20, "7 years": 35, "more than 7": 25},
    "PoliceReportFiled": {"No": 19, "Yes": 1},
    "WitnessPresent": {"No": 49, "Yes": 1},
    "AgentType": {"External": 49, "Internal": 1},
    "NumberOfSuppliments": {"none": 45, "1 to 2": 16, "3 to 5": 14, "more than 5": 25},
    "AddressChange_Claim": {"under 6 months": 1, "1 year": 2, "2 to 3 years": 3}
    | {"4 to 8 years": 4, "no change": 90},
    "NumberOfCars": {"1 vehicle": 90, "2 vehicles": 6, "3 to 4": 3, "5 to 8": 0.7}
    | {"more than 8": 0.3},
    "BasePolicy": {"Collision": 38, "Liability": 33, "All Perils": 29},
}

# What each level adds to the log-odds of fraud. No other column has an effect of its own.
EFFECTS: Mapping[str, Mapping[str, float]] = {
    "Fault": {"Policy Holder": 1.8},
    "BasePolicy": {"Liability": -1.8, "All Perils": 0.5},
    "PastNumberOfClaims": {"1": -0.4, "2 to 4": -0.8, "more than 4": -1.3},
    "AddressChange_Claim": {"under 6 months": 2.0, "1 year": 1.6, "2 to 3 years": 1.2},
    "AccidentArea": {"Rural": 1.0},
}
INFORMATIVE_COLUMNS = tuple(EFFECTS)

_COLUMN_ORDER = (
    *("Month", "WeekOfMonth", "DayOfWeek", "Make", "AccidentArea", "DayOfWeekClaimed"),
    *("MonthClaimed", "WeekOfMonthClaimed", "Sex", "MaritalStatus", "Age", "Fault", "PolicyType"),
    *("VehicleCategory", "VehiclePrice", "FraudFound_P", "PolicyNumber", "RepNumber"),
    *("Deductible", "DriverRating", "Days_Policy_Accident", "Days_Policy_Claim"),
    *("PastNumberOfClaims", "AgeOfVehicle", "AgeOfPolicyHolder", "PoliceReportFiled"),
    *("WitnessPresent", "AgentType", "NumberOfSuppliments", "AddressChange_Claim"),
    *("NumberOfCars", "Year", "BasePolicy"),
)


@dataclass(frozen=True, kw_only=True)
class Synthetic(Dataset):
    """Generated vehicle claims, whose labels depend on `INFORMATIVE_COLUMNS` only.

    Attributes:
        rows: The number of claims.
        fraud_rate: The mean probability of fraud.
        seed: The generator's seed. It is separate from a run's, so that runs share one table.
    """

    rows: int = 15_420
    fraud_rate: float = 0.06
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("dataset.rows", self.rows, 100, 5_000_000)
        check_integer("dataset.rows", self.rows)
        check_number("dataset.fraud_rate", self.fraud_rate, 0, 1, brackets="()")
        check_integer("dataset.seed", self.seed, minimum=0)

    def load(self) -> Table:
        frame, _ = generate_claims(self.rows, fraud_rate=self.fraud_rate, seed=self.seed)
        return self.table_of(frame, synthetic=True)


def generate_claims(
    row_count: int = 15_420, *, fraud_rate: float = 0.06, seed: int = 0
) -> tuple["pd.DataFrame", np.ndarray]:
    """Return the claims in chronological order, and each one's true probability of fraud."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    columns = {
        name: _sample_levels(weights, row_count, rng) for name, weights in _LEVEL_WEIGHTS.items()
    }
    columns |= _generate_calendar(row_count, rng)
    age = np.clip(16 + rng.gamma(4, 6, row_count), 16, 80).astype(int)
    band = np.searchsorted(list(_AGE_BANDS), age, side="right") - 1
    columns |= {
        "Age": age,
        "AgeOfPolicyHolder": np.array(list(_AGE_BANDS.values()))[band],
        "PolicyType": columns["VehicleCategory"] + " - " + columns["BasePolicy"],
        "PolicyNumber": np.arange(1, row_count + 1),
    }
    log_odds = np.zeros(row_count)
    for name, effects in EFFECTS.items():
        for level, effect in effects.items():
            log_odds += effect * (columns[name] == level)
    probability = _compute_probabilities(log_odds, fraud_rate)
    columns["FraudFound_P"] = (rng.random(row_count) < probability).astype(int)
    return pd.DataFrame({name: columns[name] for name in _COLUMN_ORDER}), probability


def _sample_levels(
    weights: Mapping[Any, float], row_count: int, rng: np.random.Generator
) -> np.ndarray:
    level_weights = np.array(list(weights.values()))
    return rng.choice(list(weights), row_count, p=level_weights / level_weights.sum())


def _generate_calendar(row_count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return the date parts of each accident, and of a claim made about a week later."""
    year_weights = list(_YEAR_WEIGHTS.values())
    year_ends = np.round(np.cumsum(year_weights) * row_count / sum(year_weights))
    years = np.repeat(list(_YEAR_WEIGHTS), np.diff(year_ends, prepend=0).astype(int))
    year_starts = (years - 1970).astype("datetime64[Y]").astype("datetime64[D]")
    accident_dates = np.sort(year_starts + rng.integers(0, 365, row_count))
    claim_dates = accident_dates + rng.geometric(1 / 7, row_count) - 1
    columns = {"Year": years}
    for suffix, dates in (("", accident_dates), ("Claimed", claim_dates)):
        months = dates.astype("datetime64[M]")
        columns[f"Month{suffix}"] = np.array(_MONTHS)[months.astype(int) % 12]
        columns[f"WeekOfMonth{suffix}"] = (dates - months).astype(int) // 7 + 1
        # Day 0, 1 January 1970, was a Thursday.
        columns[f"DayOfWeek{suffix}"] = np.array(_WEEKDAYS)[(dates.astype(int) + 3) % 7]
    return columns


def _compute_probabilities(log_odds: np.ndarray, fraud_rate: float) -> np.ndarray:
    """Return probabilities with the mean `fraud_rate`, by bisection on the intercept."""
    low, high = -30.0, 30.0
    for _ in range(40):
        intercept = (low + high) / 2
        probabilities = 1 / (1 + np.exp(-log_odds - intercept))
        if probabilities.mean() < fraud_rate:
            low = intercept
        else:
            high = intercept
    return probabilities
