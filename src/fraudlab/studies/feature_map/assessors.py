"""Human assessors' ratings from 0 to 10, converted to suspicion levels."""

import numpy as np

from fraudlab.data.io.raw_table import MISSING_TOKENS
from fraudlab.data.normalization import normalize_text
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.formatting import format_list
from fraudlab.models.som.levels import convert_ratings_to_levels
from fraudlab.studies.feature_map.agreement import UNRATED

_MAX_RATING = 10


def parse_assessor_levels(table: Table) -> dict[str, np.ndarray]:
    """Return each claim's level index or `UNRATED`, by column of `dataset.assessors`."""
    return {name: _parse_levels(table, name) for name in table.assessor_columns}


def _parse_levels(table: Table, name: str) -> np.ndarray:
    raw_column = table.get_field(name).raw_column
    texts = raw_column.texts.to_pylist()
    ratings = np.array([_parse_rating(normalize_text(text)) for text in texts])
    invalid_texts = [
        text
        for text, rating, count in zip(texts, ratings, raw_column.text_counts, strict=True)
        if count and normalize_text(text) not in MISSING_TOKENS and not 0 <= rating <= _MAX_RATING
    ]
    levels_by_text = np.where(np.isnan(ratings), UNRATED, convert_ratings_to_levels(ratings))
    levels = levels_by_text[raw_column.codes]
    if invalid_texts or (levels == UNRATED).all():
        contents = format_list(invalid_texts) or "no rating"
        raise UserError(
            f"dataset.assessors names {name!r}, which contains {contents}. "
            f"A rating must be a number from 0 to {_MAX_RATING}, or empty."
        )
    return levels


def _parse_rating(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
