"""The encoding of claims as pattern vectors, in the space of a map's weight vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.data.flags import Flag
from fraudlab.models.inputs import Inputs

# This gives a z-score the variance of a flag that half of the claims raise.
_Z_SCORE_WEIGHT = 0.5
# Without clipping, an outlier would occupy a corner of the map.
_MAX_Z_SCORE = 3


@dataclass(frozen=True, eq=False)
class PatternEncoder:
    """Encodes the red flags in [0, 1], then the other features, then a projection of both.

    Attributes:
        flags: The red flags, by feature name.
        other_features: The names of the other encoded features.
        inputs: Their encoding, if there are any.
        direction: The vector that `encode_features` is projected on, if any.
    """

    flags: Mapping[str, Flag]
    other_features: Sequence[str]
    inputs: Inputs | None
    direction: np.ndarray | None = None

    @classmethod
    def from_claims(cls, claims: Claims, *, only_flags: bool) -> Self:
        flags = {column.name: column.flag for column in claims.columns if column.flag}
        other_features = [] if only_flags else [name for name in claims.names if name not in flags]
        inputs = Inputs.learn(claims.select_columns(other_features)) if other_features else None
        return cls(flags, other_features, inputs)

    def add_direction(self, direction: np.ndarray, emphasis: float) -> Self:
        """Return an encoder that appends the projection on `direction`, times `emphasis`."""
        norm = np.linalg.norm(direction) or 1
        return replace(self, direction=(emphasis * direction / norm).astype(np.float32))

    def __call__(self, claims: Claims) -> np.ndarray:
        """Return float32 patterns, of shape (row_count, input_count)."""
        encoded = self.encode_features(claims)
        if self.direction is None:
            return encoded
        # Unlike BLAS, einsum sums each row in the same order at any position in the matrix.
        projections = np.einsum("ci,i->c", np.ascontiguousarray(encoded), self.direction)
        return np.column_stack([encoded, projections])

    def encode_features(self, claims: Claims) -> np.ndarray:
        """Return the patterns without the projection on `direction`."""
        values_by_name = dict(zip(claims.names, claims.values.T, strict=True))
        blocks = [flag(values_by_name[name]) for name, flag in self.flags.items()]
        if self.inputs is not None:
            z_scores = self.inputs(claims.select_columns(self.other_features))
            blocks.append(_Z_SCORE_WEIGHT * z_scores.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE))
        return np.column_stack(blocks).astype(np.float32)

    def get_source_indices(self, names: Sequence[str]) -> np.ndarray:
        """Return, for each column of `encode_features`, the index of its feature in `names`."""
        source_names = list(self.flags)
        if self.inputs is not None:
            source_names += [self.other_features[index] for index in self.inputs.source_indices]
        return np.array([names.index(name) for name in source_names])

    def to_json(self) -> dict[str, Any]:
        flags = {name: flag.to_json() for name, flag in self.flags.items()}
        return {"flags": flags, "others": list(self.other_features)}

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {} if self.inputs is None else self.inputs.to_arrays()
        if self.direction is not None:
            arrays["direction"] = self.direction
        return arrays

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Invert `to_json` and `to_arrays`."""
        flags = {name: Flag.from_json(flag) for name, flag in stored["flags"].items()}
        inputs = Inputs.from_arrays(arrays) if stored["others"] else None
        return cls(flags, stored["others"], inputs, arrays.get("direction"))
