"""Independent random seeds for the stages of a run."""

from enum import StrEnum

from fraudlab.hashing import compute_hash


class SeedKey(StrEnum):
    """The purposes of derived seeds. The values are hashed, so editing one changes results."""

    TEST_SPLIT = "test"
    VALIDATION_SPLIT = "validation"
    KFOLD_REPEAT = "repeat"
    INNER_SPLIT = "inner"
    INNER_FOLDS = "inner folds"
    FINAL_FIT_SPLIT = "final fit"
    EARLY_STOPPING_SPLIT = "hold back"
    RESAMPLING = "resample"
    SELECTION = "select"
    SEARCH = "search"
    SEARCH_FOLDS = "deal"
    SEARCH_SUBSAMPLE = "thin"
    TUNING = "tuning"
    FIT = "fit"
    ENSEMBLE_MEMBER = "member"
    BACKGROUND = "background"
    AUDIT = "audit"
    AUDIT_SAMPLE = "sample"
    AUDIT_PROXIES = "proxies"
    AUDIT_FOLDS = "folds"
    AUDIT_TREES = "trees"
    AUDIT_HASHES = "hashes"


def derive_seed(seed: int, *keys: SeedKey | int) -> int:
    """Return the seed of one stage, as in `derive_seed(seed, fold_number, SeedKey.RESAMPLING)`."""
    values = (key.value if isinstance(key, SeedKey) else key for key in keys)
    return int(compute_hash(seed, *values), 16) % 2**31
