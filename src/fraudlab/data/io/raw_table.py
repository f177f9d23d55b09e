"""The content of a source as named columns of text, before any parsing."""

import difflib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.normalization import (
    clean_text,
    list_value_keys,
    normalize_column_name,
    normalize_text,
)
from fraudlab.errors import UserError
from fraudlab.formatting import format_list

# "None" and "unknown" are excluded, because they are usually levels.
MISSING_TOKENS = frozenset(
    {"", "?", "??", "???", "-", "--", "---", "–", "—", "."}
    | {"n/a", "n.a.", "n.a", "na", "nan", "nat"}
    | {"k.a.", "k.a", "k. a.", "k. a", "n/d", "n.d.", "n.d", "n/c", "n.c.", "n.c", "#nv"}
    | {"null", "(null)", "<null>", "<na>", "\\n", "(blank)", "(missing)"}
    | {"#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!"}
)


def downcast_codes(codes: np.ndarray, value_count: int) -> np.ndarray:
    """Cast `codes` to the smallest integer type that can index `value_count` values."""
    return codes.astype(np.min_scalar_type(max(value_count - 1, 0)), copy=False)


def make_text_array(texts: Iterable[str]) -> pa.Array:
    """Build a string array. A lone surrogate, which UTF-8 cannot encode, becomes "?"."""
    return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())


def match_regex(texts: pa.Array, pattern: str) -> np.ndarray:
    """Return a mask of the `texts` that contain a match of the RE2 `pattern`."""
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A dictionary-encoded column, in which a repeated text is cleaned and parsed only once.

    Every mask that the methods accept or return has shape (text_count,).

    Attributes:
        texts: The strings, without nulls. Each is used by some row; duplicates are allowed.
        codes: Shape (row_count,), indices into `texts`.
        stored_numbers: Shape (text_count,), the value where the source stored a number and NaN
            where it stored text. None if it stored only text.
        not_missing: The members of `MISSING_TOKENS` that are valid values in this column.
    """

    texts: pa.Array
    codes: np.ndarray
    stored_numbers: np.ndarray | None = None
    not_missing: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def text_counts(self) -> np.ndarray:
        """The number of rows that hold each text."""
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def lowercase_texts(self) -> pa.Array:
        """The texts in lower case, without surrounding whitespace."""
        if self._has_only_digits:
            return self.texts
        return pc.utf8_lower(pc.utf8_trim_whitespace(self.texts))

    @cached_property
    def is_missing(self) -> np.ndarray:
        """A mask of the texts that are blank or a missing-value token."""
        if self._has_only_digits:
            return np.zeros(len(self.texts), bool)
        return self.match_tokens(
            token for token in MISSING_TOKENS if token.rstrip(".") not in self.not_missing
        )

    @cached_property
    def _has_only_digits(self) -> bool:
        """Whether cleaning can be skipped, as for a long column of policy numbers."""
        return pc.ascii_is_decimal(self.texts).false_count == 0

    def find_missing(self, sentinels: Collection[str]) -> np.ndarray:
        """Return a mask of the texts that are missing or among the lower-case `sentinels`."""
        return self.is_missing | self.match_tokens(sentinels) if sentinels else self.is_missing

    def match_tokens(self, tokens: Iterable[str]) -> np.ndarray:
        """Return a mask of the texts that are among the lower-case `tokens`."""
        value_set = make_text_array(tokens).cast(self.texts.type)
        return pc.is_in(self.lowercase_texts, value_set).to_numpy(zero_copy_only=False)

    def count_rows(self, mask: np.ndarray) -> int:
        """Count the rows whose text is in `mask`."""
        return int(self.text_counts @ mask)

    def count_distinct(self, mask: np.ndarray | None = None) -> int:
        """Count the distinct texts in `mask`, ignoring case. The default is all but the missing."""
        indices = np.flatnonzero(~self.is_missing if mask is None else mask)
        return len(self.lowercase_texts.take(indices).unique())

    def deduplicate_texts(self) -> Self:
        """Return the same rows, encoded with distinct texts."""
        encoded = self.texts.dictionary_encode()
        if len(encoded.dictionary) == len(self.texts):
            return self
        new_codes = downcast_codes(encoded.indices.to_numpy(), len(encoded.dictionary))
        return replace(
            self, texts=encoded.dictionary, codes=new_codes[self.codes], stored_numbers=None
        )

    def sample_texts(self, mask: np.ndarray, max_count: int) -> Self:
        """Return a column with one row for each of at most `max_count` evenly spaced texts."""
        indices = np.flatnonzero(mask)
        indices = indices[:: len(indices) // max_count + 1]
        return self._select_texts(indices, np.arange(len(indices)))

    def take_rows(self, row_indices: np.ndarray) -> Self:
        """Return the given rows, without the texts that they do not use."""
        codes = self.codes[row_indices]
        is_used = np.zeros(len(self.texts), bool)
        is_used[codes] = True
        if is_used.all():
            return replace(self, codes=codes)
        used_indices = np.flatnonzero(is_used)
        new_codes = downcast_codes(np.cumsum(is_used) - 1, len(used_indices))
        return self._select_texts(used_indices, new_codes[codes])

    def get_texts(self, row_indices: np.ndarray | slice = slice(None)) -> pa.Array:
        """Return the unmodified text of each of the given rows."""
        return self.texts.take(self.codes[row_indices])

    def list_examples(self, mask: np.ndarray) -> list[str]:
        """List the three most frequent texts in `mask`, for a message."""
        indices = np.flatnonzero(mask)
        frequent_indices = indices[np.argsort(-self.text_counts[indices], kind="stable")[:50]]
        texts = map(clean_text, self.texts.take(frequent_indices).to_pylist())
        return list(dict.fromkeys(texts))[:3]

    def _select_texts(self, text_indices: np.ndarray, codes: np.ndarray) -> Self:
        numbers = None if self.stored_numbers is None else self.stored_numbers[text_indices]
        texts = self.texts.take(text_indices)
        return replace(self, texts=texts, codes=codes, stored_numbers=numbers)


@dataclass(frozen=True, eq=False)
class RawTable:
    """The data rows of a source, by column.

    Attributes:
        name: The source's name in messages.
        columns: The columns by unique name, in the source's order.
        notes: Messages for the user about skipped or repaired content.
        duplicate_names: Maps the suffixed name of each duplicate column to the original name.
        decimal: The decimal mark that the file format implies, if any.
    """

    name: str
    columns: Mapping[str, RawColumn]
    notes: tuple[str, ...] = ()
    duplicate_names: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def with_note(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def take_rows(self, row_indices: np.ndarray) -> Self:
        columns = {name: column.take_rows(row_indices) for name, column in self.columns.items()}
        return replace(self, columns=columns)

    def find_column(self, requested_name: object) -> str | None:
        """Return the one column name that matches, ignoring case, whitespace and punctuation."""
        if isinstance(requested_name, str) and requested_name in self.columns:
            return requested_name
        keys = list_value_keys(requested_name)
        for normalize, index in self._name_indexes.items():
            matches = [name for key in keys for name in index.get(normalize(key), ())]
            if len(matches) == 1:
                return matches[0]
        return None

    def require_column(self, requested_name: object, parameter: str) -> str:
        """Return the matching column name, or raise `UserError` that names `parameter`."""
        if (name := self.find_column(requested_name)) is not None:
            return name
        names_by_key = {normalize_column_name(name): name for name in self.columns}
        requested_key = normalize_column_name(str(requested_name))
        if close_keys := difflib.get_close_matches(requested_key, names_by_key, n=1):
            hint = f"Did you mean {names_by_key[close_keys[0]]!r}?"
        else:
            hint = f"Its columns are {format_list(self.columns, 40)}."
            if len(self.columns) < 3:
                hint += " If it has more columns, set dataset.separator or dataset.header."
        raise UserError(
            f"{parameter} names {requested_name!r}, but {self.name} has no column of that name. "
            f"{hint}"
        )

    @cached_property
    def _name_indexes(self) -> dict[Callable[[str], str], dict[str, list[str]]]:
        """The column names by normalized key, for each normalizer from strict to lenient."""
        indexes: dict[Callable[[str], str], dict[str, list[str]]] = {}
        for normalize in (normalize_text, normalize_column_name):
            indexes[normalize] = {}
            for name in self.columns:
                indexes[normalize].setdefault(normalize(name), []).append(name)
        return indexes
