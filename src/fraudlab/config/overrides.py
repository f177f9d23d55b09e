"""Parsing overrides: Hydra's grammar, extended to accept any path or column name unquoted."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, RangeSweep
from hydra.errors import HydraException

from fraudlab.config.containers import decode_keys, is_container, quote_elements, split_elements
from fraudlab.config.limits import MAX_NESTING_DEPTH, MAX_RUN_COUNT
from fraudlab.errors import UserError

# The values of these keys are paths or names, and may contain any character.
_FREE_TEXT_PREFIXES = ("dataset", "output_dir", "mlflow.experiment", "threshold.amount")
_SINGLE_STRING_KEYS = ("output_dir", "mlflow.experiment", "dataset.separator")
# The rest of such a key is a column name.
_COLUMN_KEY_PREFIXES = tuple(
    f"dataset.{setting}."
    for setting in ("roles", "levels", "missing", "not_missing", "flags", "transformers")
)


@dataclass(frozen=True)
class ParsedOverride:
    """One `key=value` argument.

    Attributes:
        key: The dotted key, with any leading `+` or `~`.
        values: The text of each value in Hydra's grammar. More than one makes a sweep.
    """

    key: str
    values: tuple[str, ...]

    @property
    def setting_name(self) -> str:
        return self.key.lstrip("+~")


def parse_overrides(overrides: Iterable[str], *, multirun: bool) -> dict[str, ParsedOverride]:
    """Return the overrides by setting name. Of two with the same name, the later one applies."""
    parsed_overrides = (_parse_override(override, multirun) for override in overrides)
    return {override.setting_name: override for override in parsed_overrides}


def parse_value(text: str) -> Any:
    """Return the Python value of `text` in Hydra's grammar, or `text` if it does not parse."""
    parsed = _try_parse(text)
    return text if parsed is None else decode_keys(parsed.value())


def split_column_key(key: str) -> tuple[str, str] | None:
    """Return `("roles", "Claim no.")` for `dataset.roles.Claim no.`, and None for other keys."""
    if not key.lstrip("+").startswith(_COLUMN_KEY_PREFIXES):
        return None
    _, setting, column = key.split(".", 2)
    return setting, column


def is_column_mapping(key: str, text: str) -> bool:
    """Return whether an override gives a dict by column, as `dataset.roles={age:number}` does."""
    is_keyed_by_column = f"{key.lstrip('+')}." in (*_COLUMN_KEY_PREFIXES, "dataset.dates.")
    return is_keyed_by_column and isinstance(parse_value(text), dict)


def quote_value(text: str) -> str:
    """Return `text` as a string literal in Hydra's grammar, with interpolations escaped."""
    return QuotedString(text=text.replace("${", r"\${"), quote=Quote.single).with_quotes()


def _parse_override(override: str, multirun: bool) -> ParsedOverride:
    key, equals_sign, text = override.partition("=")
    if key.startswith("~") and not equals_sign:
        return ParsedOverride(key, ("",))
    if not equals_sign or not key:
        raise UserError(
            f"Cannot parse {override!r}: an override has the form key=value, as in model=gbm. "
            "Quote a value that contains spaces."
        )
    _check_nesting(key, text)
    if _try_parse(text) is None and not _is_file(text):
        text = _quote_unparsable(key, text, multirun)

    parsed = _try_parse(text)
    is_sweep = parsed is not None and parsed.is_sweep_override()
    is_literal = parsed is None or (is_sweep and not multirun) or _is_file(text)
    if is_literal and _accepts_free_text(key, text):
        return ParsedOverride(key, (quote_value(text),))
    if parsed is None:
        raise UserError(
            f"Cannot parse the value in {override!r}. Quote it twice, as in \"key='value'\"."
        )
    if not is_sweep:
        return ParsedOverride(key, (text,))
    if not multirun:
        raise UserError(f"{override} has several values. Add -m to run them all.")
    if not parsed.is_discrete_sweep():
        raise UserError(f"{override} is not a discrete sweep. List its values, or use range().")
    return ParsedOverride(key, _list_sweep_values(override, parsed))


def _accepts_free_text(key: str, text: str) -> bool:
    if key == "dataset":
        return _is_file(text)
    return key.lstrip("+").startswith(_FREE_TEXT_PREFIXES)


def _list_sweep_values(override: str, parsed: Override) -> tuple[str, ...]:
    try:
        # `shuffle(range(...))` builds its entire list before it yields the first value.
        sweep = parsed.value()
        values = sweep.range() if isinstance(sweep, RangeSweep) else parsed.sweep_iterator()
        value_count = sum(1 for _ in itertools.islice(values, MAX_RUN_COUNT + 1))
    except (HydraException, ValueError, ArithmeticError) as error:
        raise UserError(f"Cannot enumerate {override} ({error}). List its values.") from None
    if value_count == 0:
        raise UserError(f"{override} has no values.")
    if value_count > MAX_RUN_COUNT:
        raise UserError(
            f"{override[:80]} has too many values: a sweep has at most {MAX_RUN_COUNT:,} runs."
        )
    return tuple(dict.fromkeys(parsed.sweep_string_iterator()))


def _check_nesting(key: str, text: str) -> None:
    # Hydra's parser recurses for each bracket.
    depths = itertools.accumulate((char in "[{(") - (char in "]})") for char in text)
    if max(depths, default=0) > MAX_NESTING_DEPTH:
        raise UserError(f"{key} exceeds the limit of {MAX_NESTING_DEPTH} levels of nesting.")


def _quote_unparsable(key: str, text: str, multirun: bool) -> str:
    """Quote the elements of a list, dict or sweep. Any other text is returned unchanged."""
    if key.lstrip("+") in _SINGLE_STRING_KEYS:
        return text
    try:
        values = split_elements(text)
        # A comma before a space is punctuation within one value, as in "ja, bestätigt".
        is_sweep = multirun and len(values) > 1 and ", " not in text and all(values)
        if is_sweep or all(map(is_container, values)):
            return ",".join(quote_elements(value, _quote_scalar) for value in values)
    except ValueError as error:
        if text.lstrip().startswith(("[", "{")):
            raise UserError(
                f"Cannot parse the list or dict in {key}={text}: {error}. "
                "Quote any element that contains a comma or an unmatched bracket."
            ) from None
    return text


def _quote_scalar(text: str) -> str:
    parsed = _try_parse(text)
    return quote_value(text) if parsed is None or parsed.is_sweep_override() else text


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except (OSError, RuntimeError):
        return False


@cache
def _try_parse(text: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        return None
