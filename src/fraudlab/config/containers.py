"""List and dict overrides with text that Hydra's grammar rejects, such as `[Größe,Cost (€)]`."""

import re
from collections.abc import Callable
from typing import Any

_CLOSING_BRACKETS = {"[": "]", "{": "}", "(": ")"}
_QUOTED_STRING = re.compile(r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*(?=[,:\]}]|$)""")
_PLAIN_KEY = re.compile(r"[A-Za-z0-9_.\-]+")
# The grammar has no quoted dict keys, so any other key passes through Hydra in hexadecimal.
_ENCODED_KEY = re.compile(r"__utf8_((?:[0-9a-f]{2})*)__")


def split_elements(text: str, separator: str = ",") -> list[str]:
    """Split `text` at each `separator` outside brackets and quoted strings.

    Raises `ValueError` if a bracket is not closed.
    """
    elements: list[str] = []
    expected_brackets: list[str] = []
    start = index = 0
    while index < len(text):
        starts_token = index == 0 or text[index - 1] in "[{,:"
        if starts_token and (match := _QUOTED_STRING.match(text, index)):
            index = match.end()
            continue
        character = text[index]
        if character == "\\":
            index += 1
        elif character in _CLOSING_BRACKETS:
            expected_brackets.append(_CLOSING_BRACKETS[character])
        elif expected_brackets and character == expected_brackets[-1]:
            expected_brackets.pop()
        elif character == separator and not expected_brackets:
            elements.append(text[start:index])
            start = index + 1
        index += 1
    if expected_brackets:
        raise ValueError(f"{expected_brackets[-1]!r} is missing")
    return [*elements, text[start:]]


def is_container(text: str) -> bool:
    """Return whether `text` is enclosed in list or dict brackets."""
    return text.strip()[:1] + text.strip()[-1:] in ("[]", "{}")


def quote_elements(text: str, quote_scalar: Callable[[str], str]) -> str:
    """Rewrite a value in Hydra's grammar, passing each scalar through `quote_scalar`.

    Raises `ValueError` for a malformed list or dict.
    """
    text = text.strip()
    if not text:
        raise ValueError("an element is empty")
    if not is_container(text):
        return quote_scalar(text)
    elements = split_elements(text[1:-1]) if text[1:-1].strip() else []
    if text.startswith("["):
        return f"[{','.join(quote_elements(element, quote_scalar) for element in elements)}]"
    items = []
    for element in elements:
        key, *value_parts = split_elements(element, ":")
        if not value_parts:
            raise ValueError(f"{element!r} is not a key:value pair")
        items.append(f"{_encode_key(key)}:{quote_elements(':'.join(value_parts), quote_scalar)}")
    return f"{{{','.join(items)}}}"


def decode_keys(value: Any) -> Any:
    """Restore the dict keys that `quote_elements` encoded, at any depth of `value`."""
    if isinstance(value, dict):
        return {
            decode_text(key) if isinstance(key, str) else key: decode_keys(item)
            for key, item in value.items()
        }
    return [decode_keys(item) for item in value] if isinstance(value, list) else value


def decode_text(text: str) -> str:
    """Restore the encoded dict keys that occur in `text`."""
    return _ENCODED_KEY.sub(
        lambda match: bytes.fromhex(match[1]).decode(errors="surrogatepass"), text
    )


def _encode_key(key: str) -> str:
    key = key.strip()
    if _PLAIN_KEY.fullmatch(key):
        return key
    unescaped = re.sub(r"""\\([\\'"()\[\]{}:=, ])""", r"\1", key)
    if _QUOTED_STRING.fullmatch(key):
        unescaped = unescaped[1:-1]
    return f"__utf8_{unescaped.encode(errors='surrogatepass').hex()}__"
