"""Text for a terminal: control characters are displayed, never interpreted."""

import codecs
import io
import re
import sys

# C0 and C1 controls except tab and line feed, Unicode line separators, and bidirectional
# embeddings, overrides and isolates.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# How Python represents the bytes of a file name or an argument that the locale cannot decode.
_UNDECODED_BYTES = re.compile("[\udc80-\udcff]+")


def escape_control_characters(text: str, *, multiline: bool = False) -> str:
    """Replace each control character by its Python escape; `multiline` keeps line feeds."""
    text = _UNDECODED_BYTES.sub(_decode_bytes, text)
    text = _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return text if multiline else text.replace("\n", r"\n")


def configure_standard_streams() -> None:
    """Make stdout and stderr accept any character.

    ASCII means that no locale is configured, so it is replaced by its superset UTF-8. Any other
    encoding is kept, and a character outside it is printed as a Python escape.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else None, errors="backslashreplace")


def _decode_bytes(match: re.Match[str]) -> str:
    return match[0].encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
