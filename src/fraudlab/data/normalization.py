"""Normalizing cell text, setting values and column names so that they can be compared."""

import re
import unicodedata

_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\x00\x1a"))
_INTEGER = re.compile(r"'?(?P<sign>-?)0*(?P<digits>\d+)(?:[.,]0{1,2})?")
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3}\b)")


def clean_text(text: str) -> str:
    """Collapse whitespace and remove invisible characters, for display."""
    if not text.isprintable():
        text = text.translate(_INVISIBLE_CHARACTERS)
    return " ".join(unicodedata.normalize("NFC", text).split())


def normalize_text(text: str) -> str:
    """Return the key common to all variants of a level: "Sport " and "SPORT", or "07" and "7.0"."""
    text = clean_text(unicodedata.normalize("NFKC", text)).casefold().rstrip(".")
    text = _THOUSANDS_SEPARATOR.sub("", text.replace("’", "'").replace("–", "-"))
    match = _INTEGER.fullmatch(text)
    return match["sign"] + match["digits"] if match else text


def normalize_column_name(name: str) -> str:
    """Remove case, whitespace and punctuation, unless nothing would remain."""
    lowercase_name = unicodedata.normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, lowercase_name)) or name


def list_value_keys(value: object) -> tuple[str, ...]:
    """List the normalized texts that a setting may denote. YAML parses Yes and On as true."""
    if isinstance(value, bool):
        return ("yes", "true", "y", "on", "1") if value else ("no", "false", "n", "off", "0")
    return (normalize_text("" if value is None else str(value)),)
