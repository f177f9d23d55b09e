"""Numbers, lists and overrides as messages print them."""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import SupportsInt

_MAX_ITEM_LENGTH = 40


def format_count(count: SupportsInt, noun: str) -> str:
    """Return, for example, "1 claim" or "1,200 claims"."""
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def format_percentage(fraction: float) -> str:
    """Round to a percentage, but never to "0%" or "100%"."""
    if 0 < fraction < 0.001:
        return "under 0.1%"
    if 0.999 < fraction < 1:
        return "over 99.9%"
    return f"{fraction:.1%}" if 0 < fraction < 0.2 or 0.99 < fraction < 1 else f"{fraction:.0%}"


def format_list(items: Iterable[object], max_count: int = 6) -> str:
    """Quote and join the first `max_count` items, and count the others."""
    texts = [repr(_truncate_item(item)) for item in items]
    suffix = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return ", ".join(texts[:max_count]) + suffix


def format_list_override(key: str, values: Sequence[str]) -> str:
    """Return the override `key=[values]`, quoted for Hydra and for a shell."""
    override = f"{key}=[{','.join(map(_quote_value, values))}]"
    return override if re.fullmatch(r"[-\w.,=\[\]]+", override) else shlex.quote(override)


def _truncate_item(item: object) -> object:
    text = str(item)
    return item if len(text) <= _MAX_ITEM_LENGTH else f"{text[: _MAX_ITEM_LENGTH - 3]}..."


def _quote_value(text: str) -> str:
    if re.fullmatch(r"-?[\w.]+", text, re.ASCII):
        return text
    return '"' + text.replace('"', r"\"").replace("${", r"\${") + '"'
