"""Transforming a `Table` into `Claims`, with rules that are fitted on training rows only."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fraudlab.data.claims import Claims, Column
from fraudlab.data.normalization import normalize_column_name
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.fields import Field, Role
from fraudlab.data.sources import CLAIMS_TABLE
from fraudlab.data.table import Table
from fraudlab.data.target import Target
from fraudlab.data.timeline import Timeline
from fraudlab.errors import UserError
from fraudlab.features.categorical import CODINGS, CategoricalTransformer
from fraudlab.features.custom import CustomTransformer
from fraudlab.features.definitions import Feature
from fraudlab.features.numeric import NumericTransformer
from fraudlab.features.post_report import find_post_report_columns
from fraudlab.features.temporal import DateTransformer, TimelineTransformer
from fraudlab.features.transformer import FeatureTransformer, FittedTransformer
from fraudlab.formatting import format_list
from fraudlab.parallel import map_in_threads
from fraudlab.validation import check_choice

_BLOCK_ROW_COUNT = 10_000  # small enough to be transposed within the CPU cache


@dataclass(frozen=True)
class SourceColumn:
    """A column that new claims must have.

    Attributes:
        name: Its name in the training table.
        role: Its role in training. The input of a custom transformer is an `identifier`.
        parse_options: The conventions under which training parsed it.
    """

    name: str
    role: Role
    parse_options: ParseOptions


@dataclass(frozen=True)
class Preprocessor:
    """All fitted feature transformers, and what is needed to read new claims for them.

    Attributes:
        features: The output columns, sorted by name so that a file's column order has no effect.
        sources: The input columns.
        id_column: The column that identifies a claim.
        target: The label column, for new claims that have labels.
        notes: One message for each column that was excluded as post-report.
    """

    features: tuple[Feature, ...]
    sources: tuple[SourceColumn, ...]
    id_column: str | None = None
    target: Target | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls,
        table: Table,
        train_indices: np.ndarray,
        *,
        coding: str = "levels",
        include_time_features: bool = False,
    ) -> Self:
        """Fit a transformer for each feature column that is known when a claim is reported.

        Args:
            table: The parsed columns.
            train_indices: The only rows that anything is learned from.
            coding: How categories are encoded. See `CategoricalTransformer`.
            include_time_features: Whether to add the outputs of `TimelineTransformer`.
        """
        check_choice("coding", coding, CODINGS)
        analysis = find_post_report_columns(table, train_indices)
        excluded = analysis.excluded
        fields = [f for f in table.fields if f.is_feature and f.name not in excluded]
        fields.sort(key=lambda field: _get_sort_key(field.name))
        if excluded and not fields and not table.transformers:
            raise UserError(
                "No column is left for a model: the training rows show that "
                f"{format_list(excluded)} must be written after the claim is reported. Add columns "
                "that are known at the report, or list these in dataset.keep."
            )
        table = _attach_default_timeline(table, analysis.chronology.first_date)

        transformers = _make_transformers(fields, coding)
        if include_time_features:
            transformers.append(TimelineTransformer())
        results = map_in_threads(lambda each: each.fit(table, train_indices), transformers)
        # A user's class need not be thread-safe.
        for name in sorted(table.transformers):
            results.append(CustomTransformer(name, coding).fit(table, train_indices))
        features = _list_features(
            fitted
            for result in results
            for fitted in result
            if excluded.keys().isdisjoint(fitted.required_columns[CLAIMS_TABLE])
        )

        # Date parts and custom transformers also read columns that are not features themselves.
        required_names = {name for feature in features for name in feature.source_columns}
        fields += [f for f in table.fields if f.name in required_names and not f.is_feature]
        sources = tuple(_describe_source(field, table) for field in fields)
        notes = tuple(column.format_note() for column in excluded.values())
        return cls(features, sources, table.id_column, table.target, notes)

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(feature.column for feature in self.features)

    @property
    def transformers(self) -> list[FittedTransformer]:
        """The transformers of `features`, each once."""
        return list({id(f.transformer): f.transformer for f in self.features}.values())

    def get_feature(self, name: str) -> Feature:
        for feature in self.features:
            if feature.column.name == name:
                return feature
        raise UserError(f"The model has no feature called {name!r}.")

    def select_features(self, names: Collection[str]) -> Self:
        """Keep only the features in `names`, and only the input columns that those need."""
        features = tuple(feature for feature in self.features if feature.column.name in names)
        required_names = {name for feature in features for name in feature.source_columns}
        sources = tuple(source for source in self.sources if source.name in required_names)
        return replace(self, features=features, sources=sources)

    def transform(self, table: Table, row_indices: np.ndarray) -> Claims:
        """Return the features and labels of the given rows, in the order of `row_indices`."""
        encoders = {id(each): each.make_encoder(table) for each in self.transformers}
        values = np.empty((len(row_indices), len(self.features)), np.float32)

        def encode_block(start: int) -> None:
            block = slice(start, start + _BLOCK_ROW_COUNT)
            outputs = {key: encode(row_indices[block]) for key, encode in encoders.items()}
            columns = [outputs[id(f.transformer)][f.output_index] for f in self.features]
            values[block] = np.array(columns, np.float32).T

        map_in_threads(encode_block, range(0, len(row_indices), _BLOCK_ROW_COUNT))
        labels = None if table.labels is None else table.labels[row_indices]
        return Claims(values, self.columns, labels)


def _make_transformers(fields: Sequence[Field], coding: str) -> list[FeatureTransformer]:
    transformers: list[FeatureTransformer] = []
    for field in fields:
        if field.role == "number":
            transformers.append(NumericTransformer(field.name))
        elif field.role in ("ordered", "category"):
            transformers.append(CategoricalTransformer(field.name, coding))
    date_columns = tuple(field.name for field in fields if field.role == "date")
    return [*transformers, DateTransformer(date_columns)]


def _list_features(transformers: Iterable[FittedTransformer]) -> tuple[Feature, ...]:
    """Return the outputs sorted by name. Of two with one name, the earlier is kept.

    A user's own column "month of loss" therefore replaces the derived feature of that name.
    """
    features: dict[str, Feature] = {}
    for transformer in transformers:
        for index, column in enumerate(transformer.columns):
            features.setdefault(column.name, Feature(transformer, index))
    return tuple(features[name] for name in sorted(features, key=_get_sort_key))


def _get_sort_key(name: str) -> tuple[str, str]:
    return normalize_column_name(name), name


def _describe_source(field: Field, table: Table) -> SourceColumn:
    # A column that also gives the time or is protected has been parsed, but stays text here.
    role = "identifier" if field.name in table.transformers else field.role
    return SourceColumn(field.name, role, field.parse_options)


def _attach_default_timeline(table: Table, claim_date: str | None) -> Table:
    """Use `claim_date` as the time if none is declared, so that it does not become a feature."""
    if table.timeline is not None or claim_date is None:
        return table
    days = table.get_field(claim_date).get_values()
    return replace(table, timeline=Timeline((claim_date,), days, ()))
