"""Wrapper selectors, which search over feature subsets within a budget of model fits."""

import math
from dataclasses import dataclass
from itertools import chain, combinations, islice

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError
from fraudlab.selection.base import MAX_SIZE_COUNT, Selector, make_subset_sizes, rank_columns
from fraudlab.selection.chi_squared import ChiSquared
from fraudlab.selection.importance import BoostingImportance
from fraudlab.selection.subset_scorer import Subset, SubsetScorer, find_best, find_near_best
from fraudlab.validation import check_integer, check_number

# A constant instead of the CPU count, so that the search path is the same on every machine.
_NEIGHBOR_BATCH_SIZE = 4
_MAX_SHORTLIST_SIZE = 1000
_MAX_FIT_COUNT = 100_000


@dataclass(kw_only=True)
class RecursiveElimination(Selector):
    """Refit and drop the column with the lowest gain until one is left (Guyon et al., 2002).

    Attributes:
        fits: The maximum number of model fits. If there are more columns than it allows, the
            early rounds drop several at once.
    """

    fits: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        min_fit_count = MAX_SIZE_COUNT + 2
        check_integer("selection.fits", self.fits, minimum=min_fit_count, maximum=_MAX_FIT_COUNT)

    def search_subsets(
        self, claims: Claims, scorer: SubsetScorer, rng: np.random.Generator
    ) -> tuple[np.ndarray, Subset]:
        column_count = len(claims.columns)
        ranking = list(range(column_count))
        # `select_top_columns` needs up to MAX_SIZE_COUNT fits of the budget.
        for size in reversed(make_subset_sizes(column_count, self.fits - MAX_SIZE_COUNT)):
            [result] = scorer.score_subsets([ranking[:size]])
            ranking[:size] = sorted(ranking[:size], key=lambda index: -result.gains[index])
        scores = np.empty(column_count)
        scores[ranking] = np.arange(column_count)[::-1]
        return scores, self.select_top_columns(scores, scorer)


@dataclass(kw_only=True)
class Exhaustive(Selector):
    """Score every subset of the columns with the highest gain, and select the best.

    Attributes:
        shortlist: The number of candidate columns.
        fits: The maximum number of model fits. A shortlist with more subsets is an error.
    """

    shortlist: int = 8
    fits: int = 255

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("selection.fits", self.fits, maximum=_MAX_FIT_COUNT)
        _check_shortlist(self.shortlist, self.keep)
        subset_count = math.comb(self.shortlist, self.keep) if self.keep else 2**self.shortlist - 1
        if subset_count > self.fits:
            expected = (
                f"at least {subset_count:,.15g}, the number of subsets with selection.shortlist="
                f"{self.shortlist} (lower that, or use selection=hcs or selection=gen)"
            )
            raise ParameterError("selection.fits", self.fits, expected)

    def search_subsets(
        self, claims: Claims, scorer: SubsetScorer, rng: np.random.Generator
    ) -> tuple[np.ndarray, Subset]:
        gains = BoostingImportance().score(claims, rng)
        candidates = rank_columns(gains)[: self.shortlist]
        sizes = [self.keep] if self.keep else range(1, len(candidates) + 1)
        subsets = chain.from_iterable(combinations(candidates, size) for size in sizes)
        selected = find_best(scorer.score_subsets(subsets)).subset
        return _compute_search_scores(selected, scorer, gains), selected


@dataclass(kw_only=True)
class HillClimbing(Selector):
    """Start from the columns with the highest gain, and add or drop one at a time.

    A step is taken if it raises the AUROC by more than one standard error. With `keep` set, a step
    swaps one column for another.

    Attributes:
        fits: The maximum number of model fits.
    """

    fits: int = 150

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("selection.fits", self.fits, minimum=MAX_SIZE_COUNT, maximum=_MAX_FIT_COUNT)

    def search_subsets(
        self, claims: Claims, scorer: SubsetScorer, rng: np.random.Generator
    ) -> tuple[np.ndarray, Subset]:
        gains = BoostingImportance().score(claims, rng)
        [current] = scorer.score_subsets([self.select_top_columns(gains, scorer)])
        neighbors = iter(self._list_neighbors(current.subset, gains))
        while True:
            batch_size = min(_NEIGHBOR_BATCH_SIZE, self.fits - len(scorer.results))
            results = scorer.score_subsets(islice(neighbors, batch_size))
            if not results:
                return _compute_search_scores(current.subset, scorer, gains), current.subset
            improvements = [result for result in results if result.is_better_than(current)]
            if improvements:
                current = find_best(improvements)
                neighbors = iter(self._list_neighbors(current.subset, gains))

    def _list_neighbors(self, subset: Subset, gains: np.ndarray) -> list[Subset]:
        """Return the subsets one step away: high-gain additions and low-gain removals first."""
        ranking = rank_columns(gains)
        additions = list(enumerate(index for index in ranking if index not in subset))
        removals = list(enumerate(index for index in reversed(ranking) if index in subset))
        if self.keep:
            steps = [
                (removal_rank + addition_rank, {removed, added})
                for removal_rank, removed in removals
                for addition_rank, added in additions
            ]
        else:
            changes = additions + removals if len(subset) > 1 else additions
            steps = [(rank, {index}) for rank, index in changes]
        return [subset ^ toggled for _, toggled in sorted(steps, key=lambda step: step[0])]


@dataclass(kw_only=True)
class Genetic(Selector):
    """Run a genetic algorithm over subsets of the columns with the highest chi-squared scores.

    The single fittest subset overfits the validation set, so the columns that occur in at least
    half of the near-best subsets are selected.

    Attributes:
        shortlist: The number of candidate columns.
        population: The number of subsets per generation.
        mutation: The probability that a child's gene is flipped.
        fits: The maximum number of model fits.
    """

    shortlist: int = 20
    population: int = 20
    mutation: float = 0.05
    fits: int = 140

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_shortlist(self.shortlist, self.keep)
        check_integer("selection.population", self.population, minimum=2, maximum=10_000)
        check_number("selection.mutation", self.mutation, 0, 1)
        check_integer("selection.fits", self.fits, minimum=self.population, maximum=_MAX_FIT_COUNT)

    def search_subsets(
        self, claims: Claims, scorer: SubsetScorer, rng: np.random.Generator
    ) -> tuple[np.ndarray, Subset]:
        filter_scores = ChiSquared().score(claims, rng)
        candidates = np.array(rank_columns(filter_scores)[: self.shortlist])
        inclusion_probabilities = np.linspace(0.95, 0.35, len(candidates))
        genomes = rng.random((self.population, len(candidates))) < inclusion_probabilities
        # A converged population yields no new subsets, so the generations are bounded too.
        for _ in range(self.fits):
            remaining_fit_count = self.fits - len(scorer.results)
            scorer.score_subsets(
                candidates[self._repair_genome(genome, rng)]
                for genome in genomes[:remaining_fit_count]
            )
            if len(scorer.results) == self.fits:
                break
            genomes = self._make_next_generation(candidates, scorer, rng)

        frequencies = _compute_inclusion_frequencies(scorer, len(claims.columns))
        ranking = sorted(candidates.tolist(), key=lambda index: -frequencies[index])
        selected_count = self.keep or max(1, int(np.sum(frequencies >= 0.5)))
        selected = frozenset(ranking[:selected_count])
        return _compute_search_scores(selected, scorer, filter_scores), selected

    def _make_next_generation(
        self, candidates: np.ndarray, scorer: SubsetScorer, rng: np.random.Generator
    ) -> np.ndarray:
        """Apply binary tournament selection, uniform crossover and mutation."""
        ranked_results = sorted(scorer.results.values(), key=lambda result: -result.auroc)
        elite = ranked_results[: self.population]
        parents = np.array([np.isin(candidates, list(result.subset)) for result in elite])
        # `parents` is sorted by fitness, so the lower of two random indices wins a tournament.
        winner_indices = rng.integers(len(parents), size=(2, 2, self.population)).min(axis=0)
        first_parents, second_parents = parents[winner_indices]
        children = np.where(rng.random(first_parents.shape) < 0.5, first_parents, second_parents)
        return children ^ (rng.random(children.shape) < self.mutation)

    def _repair_genome(self, genome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the active genes' indices, randomly extended or truncated to a valid count."""
        gene_count = self.keep or max(1, genome.sum())
        active_first = np.argsort(rng.random(len(genome)) - genome)
        return active_first[:gene_count]


def _check_shortlist(shortlist: int, keep: int | None) -> None:
    check_integer("selection.shortlist", shortlist, maximum=_MAX_SHORTLIST_SIZE)
    if keep is not None and keep > shortlist:
        raise ParameterError("selection.keep", keep, f"at most selection.shortlist ({shortlist})")


def _compute_inclusion_frequencies(scorer: SubsetScorer, column_count: int) -> np.ndarray:
    """Return, for each column, the fraction of the near-best subsets that contain it."""
    near_best = find_near_best(scorer.results.values())
    column_indices = [index for result in near_best for index in result.subset]
    return np.bincount(column_indices, minlength=column_count) / len(near_best)


def _compute_search_scores(
    selected: Subset, scorer: SubsetScorer, prior_scores: np.ndarray
) -> np.ndarray:
    """Return each column's inclusion frequency, plus 1 if selected. `prior_scores` break ties."""
    column_count = len(prior_scores)
    is_selected = np.isin(np.arange(column_count), list(selected))
    tie_breakers = 1e-9 * np.argsort(rank_columns(prior_scores)[::-1])
    return is_selected + _compute_inclusion_frequencies(scorer, column_count) + tie_breakers
