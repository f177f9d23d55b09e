"""Timed training and prediction of one MLP run, by fraudlab and by PyTorch baselines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import tabm
import torch
from timing import Timing, time_call
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from fraudlab.cache import Cache
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.contract import Training
from fraudlab.models.networks.mlp import MLP
from fraudlab.models.networks.predictor import NetworkPredictor
from fraudlab.models.networks.weights import get_hidden_widths
from fraudlab.recipe import RunSpec
from fraudlab.sampling import apply_sampler

GRID_OVERRIDES = ["uq=mcd,ensemble,emcd", "sampling=none,ros,smote"]
TIMED_PASS_COUNT = 3
# Predicting in chunks that fit in the CPU cache is faster than predicting all rows at once.
_MEMBER_ROWS_PER_CHUNK = 16_384

# Returns one epoch's batches of inputs and labels.
BatchFactory = Callable[[], Iterable[Sequence[Tensor]]]


@dataclass(frozen=True)
class Workload:
    """The data and the networks of one run, for a baseline to reproduce.

    Attributes:
        train_inputs: Of shape (row_count, input_count).
        train_labels: Of shape (row_count, 1).
        test_inputs: The validation and test rows, of shape (test_row_count, input_count).
        member_shapes: The hidden widths of each member.
    """

    train_inputs: Tensor
    train_labels: Tensor
    test_inputs: Tensor
    member_shapes: list[tuple[int, ...]]
    dropout: float
    pass_count: int
    epoch_count: int
    batch_size: int

    def list_layer_sizes(self, hidden_widths: Sequence[int]) -> list[tuple[int, int]]:
        return list(pairwise([self.train_inputs.shape[1], *hidden_widths, 1]))

    def count_training_flops(self) -> int:
        """Count three matrix products per layer, and two for the first: no input gradient."""
        flops_per_row = 0
        for shape in self.member_shapes:
            weight_counts = [inputs * outputs for inputs, outputs in self.list_layer_sizes(shape)]
            flops_per_row += 6 * sum(weight_counts) - 2 * weight_counts[0]
        return flops_per_row * len(self.train_inputs) * self.epoch_count


@dataclass(frozen=True)
class FraudlabResult:
    """fraudlab's times, and its scores and the labels on the validation and test rows."""

    workload: Workload
    fit_seconds: float
    predict_seconds: float
    labels: np.ndarray
    scores: np.ndarray


def time_fraudlab(
    spec: RunSpec, *, epoch_count: int | None = None, device: str = "cpu", seed: int = 0
) -> FraudlabResult:
    """Fit and predict. With `epoch_count`, the fit time is scaled up to the configured epochs."""
    assert isinstance(spec.model, MLP)
    table = spec.dataset.load()
    (fold,) = spec.split.make_folds(table, spec.seed)
    preprocessor = Preprocessor.fit(table, fold.train, coding=spec.protocol.coding)
    train_claims = preprocessor.transform(table, fold.train)
    train_claims = apply_sampler(spec.sampling, train_claims, seed=0, cache=Cache())
    test_claims = preprocessor.transform(table, np.concatenate([fold.validation, fold.test]))
    model = replace(spec.model, epochs=epoch_count or spec.model.epochs)

    training = Training(train_claims, seed, device=device)
    fit_timing, predictor = time_call(partial(spec.uq.fit, model, training))
    assert isinstance(predictor, NetworkPredictor)
    scorer = Scorer(preprocessor, train_claims.names, predictor, test_claims)
    predict_timing, summary = time_call(partial(scorer.predict_claims, test_claims))

    workload = Workload(
        train_inputs=torch.from_numpy(predictor.inputs(train_claims)),
        train_labels=torch.tensor(train_claims.known_labels, dtype=torch.float32).unsqueeze(1),
        test_inputs=torch.from_numpy(predictor.inputs(test_claims)),
        member_shapes=[get_hidden_widths(member.weights) for member in predictor.members],
        dropout=predictor.members[0].dropout,
        pass_count=len(predictor.members[0].keep_masks[0]),
        epoch_count=spec.model.epochs,
        batch_size=model.batch_size,
    )
    return FraudlabResult(
        workload,
        fit_seconds=fit_timing.wall_seconds * spec.model.epochs / model.epochs,
        predict_seconds=predict_timing.wall_seconds,
        labels=test_claims.known_labels,
        scores=summary.score,
    )


def time_tabm(workload: Workload) -> np.ndarray:
    """Return the training and prediction seconds of one `LinearEnsemble` network per depth."""
    seconds = np.zeros(2)
    for depth in {len(shape) for shape in workload.member_shapes}:
        shapes = [shape for shape in workload.member_shapes if len(shape) == depth]
        mean_widths = np.mean(shapes, axis=0).round().astype(int).tolist()
        network = _build_network(workload, mean_widths, partial(tabm.LinearEnsemble, k=len(shapes)))
        test_inputs = workload.test_inputs.unsqueeze(1).expand(-1, len(shapes), -1)
        make_batches = partial(_make_batches, workload, member_count=len(shapes))
        seconds += _time_network(workload, network, make_batches, test_inputs)
    return seconds


def time_member_loop(workload: Workload, *, use_data_loader: bool) -> np.ndarray:
    """Return the training and prediction seconds of the members, one after another."""
    make_batches: BatchFactory = partial(_make_batches, workload)
    if use_data_loader:
        dataset = TensorDataset(workload.train_inputs, workload.train_labels)
        make_batches = partial(DataLoader, dataset, workload.batch_size, shuffle=True)
    seconds = np.zeros(2)
    for shape in workload.member_shapes:
        network = _build_network(workload, shape, nn.Linear)
        seconds += _time_network(workload, network, make_batches, workload.test_inputs)
    return seconds


def _build_network(
    workload: Workload, hidden_widths: Sequence[int], make_linear: Callable[[int, int], nn.Module]
) -> nn.Module:
    *hidden_sizes, output_size = workload.list_layer_sizes(hidden_widths)
    modules: list[nn.Module] = []
    for size in hidden_sizes:
        modules += [make_linear(*size), nn.ReLU(), nn.Dropout(workload.dropout)]
    return nn.Sequential(*modules, make_linear(*output_size)).to(workload.train_inputs.device)


def _make_batches(workload: Workload, member_count: int | None = None) -> Iterable[list[Tensor]]:
    """Batch by indexing. With `member_count`, each member has its own row order, as in fraudlab."""
    inputs = workload.train_inputs
    shuffle_rows = partial(torch.randperm, len(inputs), device=inputs.device)
    if member_count is None:
        order = shuffle_rows()
    else:
        order = torch.stack([shuffle_rows() for _ in range(member_count)], dim=1)
    for row_indices in order.split(workload.batch_size):
        yield [inputs[row_indices], workload.train_labels[row_indices]]


def _time_network(
    workload: Workload, network: nn.Module, make_batches: BatchFactory, test_inputs: Tensor
) -> np.ndarray:
    """Time one epoch and a few passes, and scale them to all epochs and passes."""
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    pass_count = min(workload.pass_count, TIMED_PASS_COUNT)

    def train_batch(inputs: Tensor, labels: Tensor) -> None:
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(inputs), labels).backward()
        optimizer.step()

    def train_epoch() -> None:
        for batch in make_batches():
            train_batch(*batch)

    @torch.inference_mode()
    def predict_scores() -> list[object]:
        member_count = test_inputs[0, ..., 0].numel()
        chunks = test_inputs.split(max(1, _MEMBER_ROWS_PER_CHUNK // member_count))
        return [sum(network(chunk).sigmoid() for _ in range(pass_count)) for chunk in chunks]

    train_batch(*next(iter(make_batches())))  # allocates the optimizer's state
    train_timing = _time_synchronized(train_epoch) * workload.epoch_count
    predict_timing = _time_synchronized(predict_scores) * (workload.pass_count / pass_count)
    return np.array([train_timing.wall_seconds, predict_timing.wall_seconds])


def _time_synchronized(function: Callable[[], object]) -> Timing:
    """Time `function`, including the CUDA kernels that it queues."""
    if not torch.cuda.is_initialized():
        return time_call(function)[0]

    def call_and_synchronize() -> None:
        function()
        torch.cuda.synchronize()

    torch.cuda.synchronize()
    return time_call(call_and_synchronize)[0]
