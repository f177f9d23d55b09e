"""The stored form of a fitted preprocessor. Every key is explicit, so renames cannot change it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fraudlab.data.claims import Column
from fraudlab.data.date_parts import DateParts
from fraudlab.data.flags import Flag
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.number_format import NumberFormat
from fraudlab.data.target import Target
from fraudlab.errors import UserError
from fraudlab.features.categorical import FittedLevels
from fraudlab.features.custom import FittedCustom
from fraudlab.features.definitions import Feature
from fraudlab.features.numeric import FittedNumber
from fraudlab.features.preprocessor import Preprocessor, SourceColumn
from fraudlab.features.temporal import (
    FittedDate,
    FittedHour,
    FittedInterval,
    FittedMonth,
    FittedTemporal,
    FittedWeekday,
)
from fraudlab.features.transformer import FittedTransformer
from fraudlab.skops_io import (
    SerializationError,
    find_untrusted_types,
    get_class_path,
    load_object,
    save_object,
)

Stored = Mapping[str, Any]

_TEMPORAL_TYPES: dict[str, type[FittedTemporal]] = {
    "date": FittedDate,
    "month": FittedMonth,
    "weekday": FittedWeekday,
    "hour": FittedHour,
    "days between": FittedInterval,
}
_TEMPORAL_KINDS = {temporal_type: kind for kind, temporal_type in _TEMPORAL_TYPES.items()}


def serialize_preprocessor(preprocessor: Preprocessor, directory: Path) -> dict[str, Any]:
    """Return the JSON form. Custom transformers are written under the model's `directory`."""
    custom = [each for each in preprocessor.transformers if isinstance(each, FittedCustom)]
    stored: dict[str, Any] = {
        "features": [_serialize_feature(feature, custom) for feature in preprocessor.features],
        "sources": [_serialize_source(source) for source in preprocessor.sources],
        "id": preprocessor.id_column,
        "target": preprocessor.target and _serialize_target(preprocessor.target),
    }
    if preprocessor.notes:
        stored["notes"] = list(preprocessor.notes)
    if custom:
        stored["transformers"] = [
            _serialize_custom(transformer, _get_instance_path(directory, index))
            for index, transformer in enumerate(custom)
        ]
    return stored


def deserialize_preprocessor(
    stored: Stored, directory: Path, classes: Sequence[type] = ()
) -> Preprocessor:
    """Invert `serialize_preprocessor`. `classes` lists the custom classes that may be loaded."""
    custom = [
        _deserialize_custom(entry, _get_instance_path(directory, index), classes)
        for index, entry in enumerate(stored.get("transformers", ()))
    ]
    return Preprocessor(
        features=tuple(_deserialize_feature(entry, custom) for entry in stored["features"]),
        sources=tuple(map(_deserialize_source, stored["sources"])),
        id_column=stored["id"],
        target=stored["target"] and _deserialize_target(stored["target"]),
        notes=tuple(stored.get("notes", ())),
    )


def get_source_names(stored: Stored) -> list[str]:
    """Return the input columns of a serialized preprocessor, without loading any class."""
    return [source["name"] for source in stored["sources"]]


def _serialize_feature(feature: Feature, custom: Sequence[FittedCustom]) -> dict[str, Any]:
    if not isinstance(feature.transformer, FittedCustom):
        return _serialize_built_in(feature.transformer)
    return _serialize_column(feature.column) | {
        "kind": "custom",
        "sources": list(feature.source_columns),
        "transformer": custom.index(feature.transformer),
        "output": feature.output_index,
    }


def _deserialize_feature(stored: Stored, custom: Sequence[FittedCustom]) -> Feature:
    if stored["kind"] == "custom":
        return Feature(custom[stored["transformer"]], stored["output"])
    if stored["kind"] in _TEMPORAL_TYPES:
        return Feature(_deserialize_temporal(stored))
    return Feature(_deserialize_source_value(stored))


def _serialize_built_in(transformer: FittedTransformer) -> dict[str, Any]:
    (column,) = transformer.columns
    stored = _serialize_column(column)
    sources, codes = [column.name], {}
    match transformer:
        case FittedNumber():
            kind = "number"
            if transformer.recorded_format:
                stored["number_format"] = transformer.recorded_format.to_json()
        case FittedLevels():
            kind = "level"
            codes = dict(transformer.codes)
            if transformer.derived_from:
                stored["derived_from"] = transformer.derived_from
        case FittedTemporal():
            kind = _TEMPORAL_KINDS[type(transformer)]
            sources = list(transformer.source_columns)
            if transformer.date_parts:
                stored["dates"] = list(map(_serialize_date_parts, transformer.date_parts))
        case _:
            raise TypeError(f"{type(transformer).__name__} has no stored form.")
    return stored | {"kind": kind, "sources": sources, "codes": codes}


def _deserialize_source_value(stored: Stored) -> FittedNumber | FittedLevels:
    column = _deserialize_column(stored)
    if stored["kind"] == "level":
        return FittedLevels(column, stored["codes"], stored.get("derived_from"))
    number_format = stored.get("number_format")
    return FittedNumber(column, NumberFormat.from_json(number_format) if number_format else None)


def _deserialize_temporal(stored: Stored) -> FittedTemporal:
    date_parts = tuple(map(_deserialize_date_parts, stored.get("dates", ())))
    temporal_type = _TEMPORAL_TYPES[stored["kind"]]
    return temporal_type(_deserialize_column(stored), tuple(stored["sources"]), date_parts)


def _get_instance_path(directory: Path, index: int) -> Path:
    return directory / "transformers" / f"{index}.skops"


def _serialize_custom(transformer: FittedCustom, instance_path: Path) -> dict[str, Any]:
    """Write the instance, or raise `UserError` if trusting its class would not load it."""
    instance_type = type(transformer.instance)
    class_path = get_class_path(instance_type)
    hint = "Its attributes must be built-in values, NumPy arrays or scikit-learn estimators."
    instance_path.parent.mkdir(exist_ok=True)
    try:
        save_object(transformer.instance, instance_path)
    except SerializationError as error:
        raise UserError(f"Cannot save the transformer {error}. {hint}") from None
    if untrusted := find_untrusted_types(instance_path, [instance_type]):
        raise UserError(
            f"Cannot save the transformer {class_path}, which holds {', '.join(untrusted)}. {hint}"
        )
    return {
        "class": class_path,
        "source": transformer.source_column,
        "outputs": [_serialize_built_in(output) for output in transformer.outputs],
    }


def _deserialize_custom(
    stored: Stored, instance_path: Path, classes: Sequence[type]
) -> FittedCustom:
    class_path = stored["class"]
    if class_path not in map(get_class_path, classes):
        raise UserError(
            f"This model uses the transformer {class_path}, which is not part of fraudlab. If you "
            f"trust that class, add --trust {class_path} to the command, or pass "
            f"classes=[{class_path.rpartition('.')[2]}] to fraudlab.load."
        )
    instance = load_object(instance_path, classes)
    outputs = tuple(map(_deserialize_source_value, stored["outputs"]))
    return FittedCustom(stored["source"], instance, outputs)


def _serialize_column(column: Column) -> dict[str, Any]:
    return {
        "name": column.name,
        "role": column.role,
        "levels": list(column.levels),
        "flag": column.flag and column.flag.to_json(),
    }


def _deserialize_column(stored: Stored) -> Column:
    flag = Flag.from_json(stored["flag"]) if stored.get("flag") else None
    return Column(stored["name"], stored["role"], tuple(stored["levels"]), flag)


def _serialize_date_parts(parts: DateParts) -> dict[str, Any]:
    return {
        "month": parts.month,
        "year": parts.year,
        "day": parts.day,
        "week": parts.week,
        "weekday": parts.weekday,
        "after": parts.after and _serialize_date_parts(parts.after),
    }


def _deserialize_date_parts(stored: Stored) -> DateParts:
    return DateParts(
        month=stored["month"],
        year=stored["year"],
        day=stored["day"],
        week=stored["week"],
        weekday=stored["weekday"],
        after=stored["after"] and _deserialize_date_parts(stored["after"]),
    )


def _serialize_source(source: SourceColumn) -> dict[str, Any]:
    return {
        "name": source.name,
        "role": source.role,
        "missing": list(source.parse_options.missing),
        "decimal": source.parse_options.decimal,
        "day_first": source.parse_options.day_first,
    }


def _deserialize_source(stored: Stored) -> SourceColumn:
    parse_options = ParseOptions(tuple(stored["missing"]), stored["decimal"], stored["day_first"])
    return SourceColumn(stored["name"], stored["role"], parse_options)


def _serialize_target(target: Target) -> dict[str, Any]:
    return {
        "name": target.name,
        "positive": list(target.positive),
        "negative": list(target.negative),
        "missing": list(target.missing),
    }


def _deserialize_target(stored: Stored) -> Target:
    return Target(
        name=stored["name"],
        positive=tuple(stored["positive"]),
        negative=tuple(stored["negative"]),
        missing=tuple(stored["missing"]),
    )
