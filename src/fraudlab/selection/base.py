"""The selector base classes, and the rule that chooses the number of features."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError, UserError
from fraudlab.selection.subset_scorer import Subset, SubsetScorer, find_near_best
from fraudlab.selection.transformer import SelectorTransformer
from fraudlab.validation import check_integer

MAX_SIZE_COUNT = 16  # the number of subset sizes that are compared
_VALIDATION_STRIDE = 5  # `fit` holds out every fifth row of each class


@dataclass
class NoSelection(SelectorTransformer):
    """Keep every column."""

    def _fit_support(self, X: Any, y: Any, seed: int) -> np.ndarray:
        return np.ones(np.shape(X)[1], bool)


@dataclass(kw_only=True)
class Selector(SelectorTransformer):
    """The base class of selectors that use the column roles. Subclasses implement `search_subsets`.

    Attributes:
        keep: The number of columns to select, or None to choose it on the validation set.
        proxy_rows: The maximum number of training rows, and of validation rows, that are used to
            score a subset.
        scores_: After `fit`, each column's score, of shape (column_count,). Higher is better.
    """

    keep: int | None = None
    proxy_rows: int = 3000

    def __post_init__(self) -> None:
        if self.keep is not None:
            check_integer("selection.keep", self.keep)
        check_integer("selection.proxy_rows", self.proxy_rows, minimum=100)

    @abstractmethod
    def search_subsets(
        self, claims: Claims, scorer: SubsetScorer, rng: np.random.Generator
    ) -> tuple[np.ndarray, Collection[int]]:
        """Return each column's score, higher for better, and the selected columns' indices."""

    def select_columns(
        self, claims: Claims, validation_set: Claims, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's score and the mask of selected columns, without modifying `self`."""
        column_count = len(claims.columns)
        if self.keep is not None and self.keep > column_count:
            expected = f"null or at most {column_count}, the number of columns"
            raise ParameterError("selection.keep", self.keep, expected)
        if len(np.unique(validation_set.known_labels)) < 2:
            raise UserError(
                f"The {len(validation_set)} training claims that are held out to score feature "
                "subsets contain only one class. Add labelled frauds, or use selection=none."
            )
        rng = np.random.default_rng(seed)
        scorer = SubsetScorer(claims, validation_set, self.proxy_rows, rng)
        scores, selected_indices = self.search_subsets(claims, scorer, rng)
        return scores, np.isin(np.arange(column_count), list(selected_indices))

    def select_top_columns(self, scores: np.ndarray, scorer: SubsetScorer) -> Subset:
        """Return the `keep` highest-scoring columns, choosing their number if `keep` is None.

        With few frauds the best size is mostly noise, and the smallest size within one standard
        error of it drops weak but real features. The median of those sizes is used.
        """
        ranked_indices = rank_columns(scores)
        if self.keep is not None:
            return frozenset(ranked_indices[: self.keep])
        subsets = [ranked_indices[:size] for size in make_subset_sizes(len(ranked_indices))]
        near_best = find_near_best(scorer.score_subsets(subsets))
        return near_best[len(near_best) // 2].subset

    def _fit_support(self, X: Any, y: Any, seed: int) -> np.ndarray:
        from fraudlab.data.sklearn_input import SklearnInput

        claims = SklearnInput.from_arrays(X, y).claims
        claims = replace(claims, values=claims.values.astype(np.float32))
        random_keys = np.random.default_rng(seed).random(len(claims))
        class_order = np.lexsort((random_keys, claims.known_labels))
        is_validation = np.isin(np.arange(len(claims)), class_order[::_VALIDATION_STRIDE])
        self.scores_, support = self.select_columns(
            claims.take(~is_validation), claims.take(is_validation), seed
        )
        return support


@dataclass(kw_only=True)
class Ranker(Selector):
    """The base class of selectors that keep the top-scoring columns."""

    @abstractmethod
    def score(self, claims: Claims, rng: np.random.Generator) -> np.ndarray:
        """Return each column's score, of shape (column_count,). Higher is better."""

    def search_subsets(
        self, claims: Claims, scorer: SubsetScorer, rng: np.random.Generator
    ) -> tuple[np.ndarray, Subset]:
        scores = self.score(claims, rng)
        return scores, self.select_top_columns(scores, scorer)


def rank_columns(scores: np.ndarray) -> list[int]:
    """Return the column indices by descending score. Ties keep their order."""
    return np.argsort(-scores, kind="stable").tolist()


def make_subset_sizes(column_count: int, max_size_count: int = MAX_SIZE_COUNT) -> list[int]:
    """Return distinct, roughly geometrically spaced sizes from 1 to `column_count`."""
    sizes = [1]
    for remaining_count in range(max_size_count - 1, 0, -1):
        size = sizes[-1]
        if size < column_count:
            growth_factor = (column_count / size) ** (1 / remaining_count)
            sizes.append(max(size + 1, round(size * growth_factor)))
    return sizes
