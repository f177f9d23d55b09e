"""A column with its role and its parsed values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fraudlab.data.io.raw_table import MISSING_TOKENS, RawColumn, downcast_codes
from fraudlab.data.normalization import clean_text, normalize_text
from fraudlab.data.parsing.options import DEFAULT_PARSE_OPTIONS, ParseOptions
from fraudlab.data.parsing.units import Units
from fraudlab.data.schema.numeric_codes import get_level_keys
from fraudlab.formatting import format_count, format_list

Role = Literal["number", "ordered", "category", "date", "identifier", "constant"]


@dataclass(frozen=True, eq=False)
class Field:
    """One parsed column. Values are stored per text of `raw_column`, not per row.

    Attributes:
        name: The column's name.
        role: How models use the column.
        reason: Why it has this role or is dropped, as `fraudlab inspect` prints it.
        raw_column: The unparsed texts, and each row's index into them.
        lookup: Shape (text_count,), each text's number, days since 1970 or index into `levels`;
            NaN where missing. None for a column that is unused, and so was not parsed.
        levels: The levels of a category, or those of an ordered column in ascending order.
        is_invalid: Shape (text_count,), the texts that are missing because parsing failed.
        parse_options: The conventions under which the texts were parsed.
        has_declared_levels: Whether `dataset.levels` gave the order.
        is_claim_id: Whether the column is an identifier that is unique enough to name a claim.
        is_dropped: Whether a setting excludes the column from models.
        suspicious_values: The values that `dataset.flags` declares suspicious.
        units: The unit of each text of a numeric column, if any has one.
        derived_from: The name of the numeric column whose units this field holds.
    """

    name: str
    role: Role
    reason: str
    raw_column: RawColumn
    lookup: np.ndarray | None = None
    levels: tuple[str, ...] = ()
    is_invalid: np.ndarray | None = None
    parse_options: ParseOptions = DEFAULT_PARSE_OPTIONS
    has_declared_levels: bool = False
    is_claim_id: bool = False
    is_dropped: bool = False
    suspicious_values: tuple[Any, ...] | str = ()
    units: Units | None = None
    derived_from: str | None = None

    @property
    def is_feature(self) -> bool:
        return not self.is_dropped and self.role not in ("identifier", "constant")

    @property
    def parsed_values(self) -> np.ndarray:
        """`lookup`, for a column that was parsed."""
        assert self.lookup is not None, f"{self.name} was not parsed"
        return self.lookup

    @cached_property
    def level_keys(self) -> tuple[str, ...]:
        """The normalized `levels`."""
        return tuple(get_level_keys(self.levels))

    def get_values(self, row_indices: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the parsed value of each of the given rows, as float64."""
        return self.parsed_values[self.raw_column.codes[row_indices]]

    def count_levels(self, row_indices: np.ndarray | None = None) -> tuple[np.ndarray, int]:
        """Return the row count of each level, of shape (level_count,), and the missing count."""
        column = self.raw_column
        if row_indices is None:
            text_counts = column.text_counts
        else:
            text_counts = np.bincount(column.codes.take(row_indices), minlength=len(column.texts))
        level_codes = np.nan_to_num(self.parsed_values, nan=len(self.levels)).astype(np.intp)
        counts = np.bincount(level_codes, text_counts, len(self.levels) + 1).astype(np.int64)
        return counts[:-1], int(counts[-1])

    def compute_ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted distinct values, with any NaN last, and each row's index into them."""
        distinct_values, ranks = np.unique(self.parsed_values, return_inverse=True)
        return distinct_values, downcast_codes(ranks, len(distinct_values))[self.raw_column.codes]


def encode_levels(
    raw_column: RawColumn, missing: Sequence[str] = (), *, keep_zeros: bool = False
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Group the texts into levels by their normalized key.

    Args:
        raw_column: The column to encode.
        missing: Normalized sentinel values that count as missing.
        keep_zeros: Whether 0412 and 412 are two levels.

    Returns:
        Each text's index into the levels, NaN where missing, and the levels. These are sorted by
        key, and each is its most frequent variant.
    """
    texts = raw_column.texts.to_pylist()
    keys = get_level_keys(texts) if keep_zeros else [normalize_text(text) for text in texts]
    missing_keys = (MISSING_TOKENS - raw_column.not_missing).union(missing)
    variant_counts: dict[str, dict[str, int]] = {}
    for key, text, count in zip(keys, texts, raw_column.text_counts.tolist(), strict=True):
        if key in missing_keys or (missing and normalize_text(text) in missing):
            continue
        counts = variant_counts.setdefault(key, {})
        counts[text] = counts.get(text, 0) + count
    codes_by_key = {key: code for code, key in enumerate(sorted(variant_counts))}
    levels = tuple(clean_text(_find_most_frequent(variant_counts[key])) for key in codes_by_key)
    return np.array([codes_by_key.get(key, np.nan) for key in keys], np.float64), levels


def remap_codes(
    lookup: np.ndarray, codes: Sequence[float], missing_code: float = np.nan
) -> np.ndarray:
    """Replace each level index in `lookup` by its entry in `codes`, and NaN by `missing_code`."""
    new_codes = np.array([*codes, missing_code], np.float64)
    return new_codes[np.nan_to_num(lookup, nan=-1).astype(np.intp)]


def format_invalid_note(field: Field) -> str | None:
    """Describe the cells that failed to parse, if there are any."""
    if field.role == "identifier" or field.is_invalid is None or not field.is_invalid.any():
        return None
    cells = format_count(field.raw_column.count_rows(field.is_invalid), "invalid cell")
    examples = format_list(field.raw_column.list_examples(field.is_invalid))
    return f"Treated {cells} of {field.name!r} as missing: {examples}."


def _find_most_frequent(counts: dict[str, int]) -> str:
    """Break ties alphabetically, so that the result does not depend on the row order."""
    return max(sorted(counts), key=counts.__getitem__)
