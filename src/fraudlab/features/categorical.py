"""Features from ordered and unordered categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fraudlab.data.claims import Column, ColumnRole
from fraudlab.data.flags import find_suspicious_levels, fit_flag
from fraudlab.data.parsing.booleans import is_boolean_domain
from fraudlab.data.schema.fields import Field, remap_codes
from fraudlab.data.schema.numeric_codes import index_by_value, list_key_candidates, strip_zeros
from fraudlab.data.schema.ordinal_scales import find_numeric_order
from fraudlab.data.sources import CLAIMS_TABLE
from fraudlab.data.table import Table
from fraudlab.data.target import get_synonyms
from fraudlab.features.definitions import MISSING_LEVEL, OTHER_LEVEL
from fraudlab.features.transformer import Encoder, FittedTransformer, make_lookup_encoder

CODINGS = ("levels", "codes")
MIN_LEVEL_FREQUENCY = 5  # training rows
MAX_LEVEL_COUNT = 100


@dataclass(frozen=True)
class CategoricalTransformer:
    """Assigns a code to each level.

    Attributes:
        source_column: The name of a field with the role `ordered` or `category`.
        coding: "levels" gives ordered levels their ranks and, in a category, pools rare levels and
            makes missing values a level. "codes" is the papers' label encoding: levels are numbered
            alphabetically, and the numbers are treated as a quantity.
    """

    source_column: str
    coding: str = "levels"

    def fit(self, table: Table, train_indices: np.ndarray) -> list["FittedLevels"]:
        field = table.get_field(self.source_column)
        counts, missing_count = field.count_levels(train_indices)
        # A suspicious level is never pooled or omitted, however rare it is in training.
        counts[find_suspicious_levels(field)] += len(train_indices) + MIN_LEVEL_FREQUENCY
        seen_levels = np.flatnonzero(counts).tolist()
        if self.coding == "codes":
            column, codes = _number_levels(field, "number", _sort_levels(field, seen_levels))
        elif field.role == "ordered":
            levels = range(len(field.levels)) if field.has_declared_levels else seen_levels
            column, codes = _number_levels(field, "ordered", levels)
        else:
            column, codes = _pool_rare_levels(field, counts, has_missing=missing_count > 0)
        column = replace(column, flag=fit_flag(field, train_indices, codes))
        return [FittedLevels(column, codes, field.derived_from)]


@dataclass(frozen=True)
class FittedLevels(FittedTransformer):
    """The code of each row's level.

    Attributes:
        column: The output, which has the name of its input column.
        codes: The code of each normalized level that is known from training.
        derived_from: The numeric column whose units are the input, if the input is derived.
    """

    column: Column
    codes: Mapping[str, int]
    derived_from: str | None = None

    is_source_value = True

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    @property
    def required_columns(self) -> Mapping[str, tuple[str, ...]]:
        return {CLAIMS_TABLE: (self.column.name,)}

    @cached_property
    def keys_by_value(self) -> dict[str, list[str]]:
        """The keys of `codes` that are digits, by their value without leading or trailing zeros."""
        return index_by_value(self.codes)

    def make_encoder(self, table: Table) -> Encoder:
        field = table.get_field(self.column.name)
        codes_by_level = {level: code for code, level in enumerate(self.column.levels)}
        unseen_code = codes_by_level.get(OTHER_LEVEL, np.nan)
        missing_code = codes_by_level.get(MISSING_LEVEL, np.nan)
        codes = [unseen_code if code is None else code for code in map(self.get_code, field.levels)]
        lookup = remap_codes(field.parsed_values, codes, missing_code)
        return make_lookup_encoder(lookup, field.raw_column.codes)

    def find_unseen_texts(self, table: Table) -> np.ndarray:
        field = table.get_field(self.column.name)
        is_unseen_level = [self.get_code(level) is None for level in field.levels]
        return remap_codes(field.parsed_values, is_unseen_level, 0) == 1

    def get_code(self, level: str) -> int | None:
        """Return the code of a level as written, or None if it is unknown from training."""
        candidates = list_key_candidates(level)
        for key in candidates:
            if key in self.codes:
                return self.codes[key]
        # A spreadsheet saves 041.20 as 41.2.
        if len(keys := self.keys_by_value.get(strip_zeros(candidates[-1]) or "", [])) == 1:
            return self.codes[keys[0]]
        if not self._is_boolean:
            return None
        # TRUE in one export is 1 or WAHR in the next.
        return next((code for key, code in self.codes.items() if key in get_synonyms(level)), None)

    @cached_property
    def _is_boolean(self) -> bool:
        return is_boolean_domain(frozenset(self.codes))


def _number_levels(
    field: Field, role: ColumnRole, level_indices: Sequence[int]
) -> tuple[Column, dict[str, int]]:
    column = Column(field.name, role, tuple(field.levels[index] for index in level_indices))
    return column, {field.level_keys[index]: code for code, index in enumerate(level_indices)}


def _sort_levels(field: Field, level_indices: Sequence[int]) -> list[int]:
    """Sort by value if all levels are numbers, and alphabetically otherwise."""
    keys = [field.level_keys[index] for index in level_indices]
    order = find_numeric_order(keys) or sorted(range(len(keys)), key=keys.__getitem__)
    return [level_indices[position] for position in order]


def _pool_rare_levels(
    field: Field, counts: np.ndarray, *, has_missing: bool
) -> tuple[Column, dict[str, int]]:
    seen_levels = np.flatnonzero(counts).tolist()
    by_frequency = np.argsort(-counts, kind="stable")[:MAX_LEVEL_COUNT]
    frequent_levels = sorted(by_frequency[counts[by_frequency] >= MIN_LEVEL_FREQUENCY].tolist())
    # Pooling a single level would only rename it.
    has_pool = len(seen_levels) - len(frequent_levels) > 1
    column, codes = _number_levels(field, "category", frequent_levels if has_pool else seen_levels)
    levels = list(column.levels)
    if has_pool:
        codes = {field.level_keys[index]: len(levels) for index in seen_levels} | codes
        levels.append(OTHER_LEVEL)
    if has_missing:
        levels.append(MISSING_LEVEL)
    return replace(column, levels=tuple(levels)), codes
