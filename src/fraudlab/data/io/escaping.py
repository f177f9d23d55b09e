"""Escaping text that a spreadsheet would evaluate as a formula when it opens a CSV file."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.io.raw_table import make_text_array

_FORMULA = r"^([\t\r]|\s*[=+\-@＝＋－＠])"  # noqa: RUF001
# A sign is harmless before a plain number, whatever its decimal mark.
_SIGNED_NUMBER = r"^[+\-][0-9.,]*[0-9]([eE][+\-]?[0-9]+)?$"


def escape_formulas(texts: pa.Array) -> pa.Array:
    """Prefix an apostrophe to each text that starts like a formula."""
    is_formula = pc.match_substring_regex(texts, _FORMULA)
    if not is_formula.true_count:
        return texts
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(texts, _SIGNED_NUMBER))
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def escape_row_formulas(values: Collection[object]) -> list[object]:
    """Escape the strings in a row of mixed `values`."""
    texts = make_text_array(value for value in values if isinstance(value, str))
    escaped_texts = iter(escape_formulas(texts).to_pylist())
    return [next(escaped_texts) if isinstance(value, str) else value for value in values]
