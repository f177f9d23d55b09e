"""A candidate value of dataset.group, and whether the split still works under it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fraudlab.audit.context import AuditContext, encode_identifier
from fraudlab.data.table import Table

_MAX_GROUP_FRACTION = 0.25  # of all rows


@dataclass(frozen=True, eq=False)
class Grouping:
    """A partition of the rows into groups that a split must not divide.

    Attributes:
        columns: The identifier columns that link the rows.
        groups: Each row's non-negative group index, of shape (row_count,).
    """

    columns: tuple[str, ...]
    groups: np.ndarray

    @classmethod
    def from_table(cls, table: Table) -> Self:
        """Return the current groups, with the repeating identifiers that never cross them."""
        if table.groups is None:
            return cls((), np.arange(len(table)))
        groups = np.unique(table.groups, return_inverse=True)[1]
        columns = [
            field.name
            for field in table.fields
            if field.role == "identifier" and _is_nested(encode_identifier(field), groups)
        ]
        return cls(tuple(columns), groups)

    def add_column(self, name: str, codes: np.ndarray) -> Self:
        """Merge the groups that share a code. The code -1 links nothing."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        is_known = codes >= 0
        group_count = self.groups.max() + 1
        # A bipartite graph: one node per group, then one per code.
        edges = self.groups[is_known], group_count + codes[is_known]
        node_count = group_count + codes.max() + 1
        graph = coo_array((np.ones(len(edges[0])), edges), shape=(node_count, node_count))
        components = connected_components(graph, directed=False)[1]
        return type(self)((*self.columns, name), components[self.groups])

    def allows_split(self, context: AuditContext) -> bool:
        if np.bincount(self.groups).max() > _MAX_GROUP_FRACTION * len(self.groups):
            return False
        return bool(context.try_split(context.split, replace(context.table, groups=self.groups)))


def _is_nested(codes: np.ndarray, groups: np.ndarray) -> bool:
    """Return whether some code repeats, and each code occurs in one group only."""
    is_known = codes >= 0
    codes, groups = codes[is_known], groups[is_known]
    code_count = len(np.unique(codes))
    pair_count = len(np.unique(codes * (groups.max(initial=0) + 1) + groups))
    return pair_count == code_count < len(codes)
