"""Features from the custom column types of `dataset.transformers`."""

import copy
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from fraudlab.data.claims import Column
from fraudlab.data.column_transformer import ColumnTransformer
from fraudlab.data.io.raw_table import RawColumn
from fraudlab.data.parsing.options import DEFAULT_PARSE_OPTIONS
from fraudlab.data.schema.field_parsing import parse_levels
from fraudlab.data.schema.fields import Field
from fraudlab.data.sources import CLAIMS_TABLE
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.features.categorical import CategoricalTransformer, FittedLevels
from fraudlab.features.numeric import FittedNumber, NumericTransformer
from fraudlab.features.transformer import Encoder, FittedTransformer
from fraudlab.formatting import format_list


@dataclass(frozen=True)
class CustomTransformer:
    """Fits a user's `ColumnTransformer`, and a built-in transformer on each of its outputs.

    Attributes:
        source_column: A key of `Table.transformers`.
        coding: How categorical outputs are encoded. See `CategoricalTransformer`.
    """

    source_column: str
    coding: str = "levels"

    def fit(self, table: Table, train_indices: np.ndarray) -> list["FittedCustom"]:
        field = table.get_field(self.source_column)
        raw_column = field.raw_column.take_rows(train_indices)
        texts = _list_texts(field, raw_column)
        # The table's instance is shared by all folds.
        instance = copy.deepcopy(table.transformers[self.source_column])
        instance.fit([texts[code] for code in raw_column.codes.tolist()])
        outputs = _compute_outputs(instance, self.source_column, texts)
        categories = {name for name, values in outputs.items() if _has_strings(values)}
        output_table = _build_output_table(outputs, categories, raw_column)

        fitted_outputs: list[FittedNumber | FittedLevels] = []
        for name in outputs:
            transformer = (
                CategoricalTransformer(name, self.coding)
                if name in categories
                else NumericTransformer(name)
            )
            (fitted,) = transformer.fit(output_table, output_table.source_indices)
            fitted_outputs.append(fitted)
        return [FittedCustom(self.source_column, instance, tuple(fitted_outputs))]


@dataclass(frozen=True, eq=False)
class FittedCustom(FittedTransformer):
    """A fitted `ColumnTransformer`. Its output `x` for the column `c` is the feature "x of c".

    Attributes:
        source_column: The input column, which is also the `Column.group` of all outputs.
        instance: The user's fitted object.
        outputs: The built-in transformer that encodes each output.
    """

    source_column: str
    instance: ColumnTransformer
    outputs: tuple[FittedNumber | FittedLevels, ...]

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(replace(output.column, group=self.source_column) for output in self.outputs)

    @property
    def required_columns(self) -> Mapping[str, tuple[str, ...]]:
        return {CLAIMS_TABLE: (self.source_column,)}

    def make_encoder(self, table: Table) -> Encoder:
        field = table.get_field(self.source_column)
        # A user's class need not be thread-safe.
        lock = threading.Lock()

        def encode_rows(row_indices: np.ndarray) -> list[np.ndarray]:
            with lock:
                output_table = self._transform_texts(field, field.raw_column.take_rows(row_indices))
            all_rows = output_table.source_indices
            return [output.transform(output_table, all_rows)[:, 0] for output in self.outputs]

        return encode_rows

    def find_unseen_texts(self, table: Table) -> np.ndarray | None:
        categories = [output for output in self.outputs if isinstance(output, FittedLevels)]
        if not categories:
            return None
        field = table.get_field(self.source_column)
        text_indices = np.arange(len(field.raw_column.texts))
        output_table = self._transform_texts(field, replace(field.raw_column, codes=text_indices))
        is_unseen = np.zeros(len(text_indices), bool)
        for output in categories:
            output_codes = output_table.get_field(output.column.name).raw_column.codes
            is_unseen |= output.find_unseen_texts(output_table)[output_codes]
        return is_unseen

    def _transform_texts(self, field: Field, raw_column: RawColumn) -> Table:
        """Return the outputs for `raw_column`, which holds some rows of `field`."""
        outputs = _compute_outputs(self.instance, field.name, _list_texts(field, raw_column))
        expected_names = [output.column.name for output in self.outputs]
        if outputs.keys() != set(expected_names):
            raise UserError(
                f"{type(self.instance).__name__}.transform gave {format_list(outputs)}, but in "
                f"training it gave {format_list(expected_names)}. Return the same keys every time."
            )
        categories = {each.column.name for each in self.outputs if isinstance(each, FittedLevels)}
        return _build_output_table(outputs, categories, raw_column)


def _list_texts(field: Field, raw_column: RawColumn) -> list[str]:
    """Return the distinct texts of `raw_column`, with "" for each missing value."""
    is_missing = raw_column.find_missing(field.parse_options.missing).tolist()
    pairs = zip(raw_column.texts.to_pylist(), is_missing, strict=True)
    return ["" if is_missing_text else text for text, is_missing_text in pairs]


def _compute_outputs(
    instance: ColumnTransformer, source_column: str, texts: list[str]
) -> dict[str, list[Any]]:
    """Call the user's `transform`, and return its validated values by feature name."""
    outputs = instance.transform(list(texts))
    method = f"{type(instance).__name__}.transform"
    if not isinstance(outputs, Mapping) or not outputs:
        raise UserError(
            f"{method} must return a non-empty dict from each output's name to its values, not "
            f"{type(outputs).__name__} {format_list([outputs])}."
        )
    for name, values in outputs.items():
        if (shape := np.asarray(values, object).shape) != (len(texts),):
            raise UserError(
                f"{method} must return one value per text, but for {len(texts):,} texts its output "
                f"{name!r} has the shape {shape}."
            )
    return {f"{name} of {source_column}": list(values) for name, values in outputs.items()}


def _has_strings(values: Sequence[Any]) -> bool:
    return any(isinstance(value, str) for value in values)


def _build_output_table(
    outputs: Mapping[str, Sequence[Any]], categories: set[str], raw_column: RawColumn
) -> Table:
    """Return a field per output. `outputs` has one value for each text of `raw_column`."""
    fields = []
    for name, values in outputs.items():
        if name in categories:
            levels = pa.array(
                ["" if value is None else str(value) for value in values], pa.string()
            )
            output_column = RawColumn(levels, raw_column.codes)
            fields.append(parse_levels(name, output_column, DEFAULT_PARSE_OPTIONS))
        else:
            fields.append(Field(name, "number", "", raw_column, _convert_numbers(name, values)))
    return Table("outputs", tuple(fields), np.arange(len(raw_column)))


def _convert_numbers(name: str, values: Sequence[Any]) -> np.ndarray:
    """Return float64 values, with NaN for None and for infinity."""
    try:
        numbers = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"The transformer output {name!r} must hold only numbers or only strings: {error}."
        ) from None
    return np.where(np.isfinite(numbers), numbers, np.nan)
