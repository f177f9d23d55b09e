"""The groups of claims that `dataset.group` keeps in one partition of a split."""

from collections.abc import Sequence

import numpy as np

from fraudlab.data.schema.fields import Field, encode_levels
from fraudlab.data.schema.missing_tokens import mark_literal_tokens


def compute_groups(fields: Sequence[Field]) -> np.ndarray:
    """Return a group index per claim. Claims that share a value in any of `fields` share a group.

    With several fields the groups are connected components. A missing value links no claims.
    """
    codes = [_encode_identifiers(field) for field in fields]
    if len(codes) == 1:
        return codes[0]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # An edge joins each claim to the first claim that has its value.
    row_count = len(codes[0])
    first_rows = [np.unique(column, return_index=True)[1][column] for column in codes]
    edges = np.tile(np.arange(row_count), len(codes)), np.concatenate(first_rows)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(row_count, row_count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _encode_identifiers(field: Field) -> np.ndarray:
    """Return consecutive indices from 0. Each row with a missing value gets its own index."""
    raw_column = mark_literal_tokens(field.raw_column)
    values = encode_levels(raw_column, field.parse_options.missing)[0][raw_column.codes]
    missing_rows = np.flatnonzero(np.isnan(values))
    values[missing_rows] = -1 - missing_rows
    return np.unique(values, return_inverse=True)[1]
