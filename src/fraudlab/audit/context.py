"""The input of the audit checks, with the derived values that they share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fraudlab.audit.results import Finding
from fraudlab.data.schema.claim_time import infer_time_fields
from fraudlab.data.schema.fields import Field
from fraudlab.data.splits import Fold, Split
from fraudlab.data.table import Table
from fraudlab.data.timeline import Timeline
from fraudlab.errors import UserError
from fraudlab.features.post_report import PostReportAnalysis, find_post_report_columns
from fraudlab.seeding import SeedKey, derive_seed


@dataclass(frozen=True, eq=False)
class AuditContext:
    """A table as one run would use it.

    Attributes:
        table: The table to audit.
        split: The run's split.
        seed: The run's seed.
    """

    table: Table
    split: Split
    seed: int

    @cached_property
    def folds(self) -> list[Fold]:
        """The run's folds. Empty if the split fails, an error that the run itself reports."""
        return self.try_split(self.split, self.table)

    @cached_property
    def train_indices(self) -> np.ndarray:
        """The training rows of the first fold, or all rows if the split fails."""
        return self.folds[0].train if self.folds else np.arange(len(self.table))

    @cached_property
    def post_report(self) -> PostReportAnalysis:
        return find_post_report_columns(self.table, self.train_indices)

    @cached_property
    def model_table(self) -> Table:
        """The table with the run's exclusions fixed, so that a sample of rows cannot alter them."""
        fields = tuple(
            replace(field, is_dropped=True) if field.name in self.post_report.excluded else field
            for field in self.table.fields
        )
        feature_names = tuple(field.name for field in fields if field.is_feature)
        return replace(self.table, fields=fields, keep_columns=feature_names)

    @cached_property
    def feature_fields(self) -> list[Field]:
        """The fields that the model uses."""
        return [field for field in _sort_fields(self.model_table) if field.is_feature]

    @cached_property
    def dropped_columns(self) -> list[str]:
        """The columns that a new value of dataset.drop must list again to keep them excluded."""
        table = self.table
        return [
            field.name
            for field in _sort_fields(table)
            if field.is_dropped
            and field.name not in (*table.protected_columns, *table.assessor_columns)
            and (not table.keep_columns or field.name in table.keep_columns)
        ]

    @cached_property
    def identifier_codes(self) -> dict[str, np.ndarray]:
        """The result of `encode_identifier` for each identifier column."""
        return {
            field.name: encode_identifier(field)
            for field in _sort_fields(self.table)
            if field.role == "identifier" and not field.is_dropped
        }

    @cached_property
    def timeline(self) -> Timeline | None:
        """The declared timeline, or else one inferred from the fields that the model uses."""
        if self.table.timeline is not None:
            return self.table.timeline
        time_fields = infer_time_fields(self.feature_fields)
        return Timeline.from_fields(time_fields) if time_fields else None

    def try_split(self, split: Split, table: Table) -> list[Fold]:
        """Return the folds, or an empty list if `split` raises a `UserError` on `table`."""
        try:
            return split.make_folds(table, self.seed)
        except UserError:
            return []

    def make_rng(self, key: SeedKey) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, SeedKey.AUDIT, key))

    def subsample_rows(self, row_indices: np.ndarray, max_rows: int) -> np.ndarray:
        """Sample at most `max_rows` rows, of which the minority class may fill up to half."""
        if len(row_indices) <= max_rows:
            return row_indices
        assert self.table.labels is not None
        shuffled = self.make_rng(SeedKey.AUDIT_SAMPLE).permutation(row_indices)
        is_fraud = self.table.labels[shuffled] == 1
        minority, majority = sorted((shuffled[is_fraud], shuffled[~is_fraud]), key=len)
        minority = minority[: max_rows // 2]
        return np.sort(np.r_[minority, majority[: max_rows - len(minority)]])


# A check returns None if it does not apply, as to a table without labels or without a time.
Check = Callable[[AuditContext], list[Finding] | None]


def encode_identifier(field: Field) -> np.ndarray:
    """Return one integer per row, equal for equal values, and -1 for a missing value."""
    column = field.raw_column.deduplicate_texts()
    is_missing = column.find_missing(field.parse_options.missing)
    return np.where(is_missing, -1, np.arange(len(is_missing)))[column.codes]


def _sort_fields(table: Table) -> list[Field]:
    """Sort by name, so that no finding depends on the file's column order."""
    return sorted(table.fields, key=lambda field: field.name)
