"""Time scoring: one claim, a million claims with GBM, and EMCD against PyTorch passes.

    FRAUDLAB_DATA=DIRECTORY python benchmarks/bench_scoring.py [one] [million] [emcd]

The models are fitted on fraud_oracle.csv. The networks train for one epoch, since the cost of a
pass does not depend on the weights. PyTorch gets the same weights, preprocessed inputs in a single
batch, and the faster of one core and all cores. fraudlab is timed from the DataFrame to the output
table, including the reasons.
"""

import statistics
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from arguments import create_parser
from real_data import ORACLE_FILE_NAME, get_data_path
from timing import Timing, time_call, time_command

import fraudlab
from fraudlab.models.lightgbm_base import TreePredictor
from fraudlab.models.networks.predictor import MaskedNetwork, NetworkPredictor
from fraudlab.parallel import get_cpu_count

MODEL_OVERRIDES = {"gbm": ["model=gbm"], "emcd": ["model=mlp", "uq=emcd", "model.epochs=1"]}
LARGE_ROW_COUNT = 1_000_000
TREE_SHAP_ROW_COUNT = 5000
EMCD_ROW_COUNT = 4626
TIMED_MEMBER_COUNT = 5


def fit_model(name: str, directory: Path) -> Path:
    """Return the saved model's directory. A model from an earlier invocation is reused."""
    pattern = f"{name}/oracle-*/*/model"
    if not any(directory.glob(pattern)):
        output = [f"output_dir={directory / name}", "mlflow.enabled=false", "report=false"]
        fraudlab.run(["dataset=oracle", *MODEL_OVERRIDES[name], *output], quiet=True)
    return next(directory.glob(pattern))


def benchmark_one_claim(directory: Path) -> None:
    header, _, claim, *_ = get_data_path(ORACLE_FILE_NAME).read_bytes().splitlines(keepends=True)
    input_path = directory / "one.csv"
    input_path.write_bytes(header + claim)
    for name in MODEL_OVERRIDES:
        # With --missed 0 no claim is cleared, so the reasons are computed.
        options = ["--missed", 0, "-o", directory / "scored.csv"]
        arguments = ["score", fit_model(name, directory), input_path, *options]
        timings = sorted(time_command(arguments)[0] for _ in range(3))
        print(f"One claim with reasons, {name}, including start-up: {timings[1]}")


def write_repeated_claims(path: Path, row_count: int) -> None:
    """Cycle through the rows of fraud_oracle.csv, and give each copy a new PolicyNumber."""
    header, *lines = get_data_path(ORACLE_FILE_NAME).read_bytes().splitlines()
    id_index = header.split(b",").index(b"PolicyNumber")
    rows = [line.split(b",") for line in lines]
    with path.open("wb") as file:
        file.write(header + b"\n")
        for index in range(row_count):
            cells = rows[index % len(rows)]
            cells[id_index] = b"%07d" % index
            file.write(b",".join(cells) + b"\n")


def benchmark_million_claims(directory: Path) -> None:
    input_path = directory / "million.csv"
    output_path = directory / "scored.csv"
    write_repeated_claims(input_path, LARGE_ROW_COUNT)
    model_directory = fit_model("gbm", directory)
    for reason_count in (3, 0):
        options = ["--reasons", reason_count, "-o", output_path]
        timing, peak_bytes = time_command(["score", model_directory, input_path, *options])
        print(
            f"{LARGE_ROW_COUNT:,} claims, gbm, {reason_count} reasons: {timing}, "
            f"peak memory {peak_bytes / 1e9:.2f} GB"
        )
    decisions = pd.read_csv(output_path, usecols=["decision"]).decision
    explained_indices = np.flatnonzero(decisions != "clear")
    score_timing, shap_timing = time_lightgbm_script(model_directory, input_path, explained_indices)
    print(
        f"pandas and LightGBM: {score_timing} for scores alone; {score_timing + shap_timing} with "
        f"pred_contrib for the claims that are not cleared, scaled from {TREE_SHAP_ROW_COUNT:,}"
    )


def time_lightgbm_script(
    model_directory: Path, input_path: Path, explained_indices: np.ndarray
) -> tuple[Timing, Timing]:
    """Time the scores and the TreeSHAP values of a minimal script, without imports or checks."""
    scorer = fraudlab.load(model_directory).scorer
    assert isinstance(scorer.predictor, TreePredictor)
    (booster,) = scorer.predictor.boosters
    predict = partial(booster.predict, num_threads=get_cpu_count())

    def score_file() -> np.ndarray:
        frame = pd.read_csv(input_path, engine="pyarrow", keep_default_na=False)
        values = np.empty((len(frame), len(scorer.selected_features)), np.float32)
        for index, column in enumerate(scorer.background.columns):
            codes, distinct_values = frame[column.name].factorize()
            if column.levels:
                level_codes = {level: code for code, level in enumerate(column.levels)}
                distinct_values = [level_codes.get(str(value), np.nan) for value in distinct_values]
            values[:, index] = np.array(distinct_values, np.float32)[codes]
        output = frame[["PolicyNumber"]].assign(score=predict(values))
        output.to_csv(input_path.with_name("baseline.csv"), index=False)
        return values

    score_timing, values = time_call(score_file)
    sample = values[explained_indices[:TREE_SHAP_ROW_COUNT]]
    shap_timing, _ = time_call(partial(predict, sample, pred_contrib=True))
    return score_timing, shap_timing * (len(explained_indices) / len(sample))


def time_torch_passes(member: MaskedNetwork, inputs: np.ndarray) -> tuple[Timing, np.ndarray]:
    """Return the timing of the member's dropout passes, and its mean scores."""
    import torch
    from torch_networks import convert_network

    network = convert_network(member, use_dropout=True)
    tensor = torch.from_numpy(inputs)
    pass_count = len(member.keep_masks[0])

    def compute_mean_scores() -> np.ndarray:
        return torch.stack([network(tensor) for _ in range(pass_count)]).mean(dim=0)[:, 0].numpy()

    timings = []
    for thread_count in {1, get_cpu_count()}:
        torch.set_num_threads(thread_count)
        with torch.inference_mode():
            network(tensor)  # warm-up
            timing, scores = time_call(compute_mean_scores)
        timings.append(timing)
    return min(timings), scores


def benchmark_emcd(directory: Path) -> None:
    model = fraudlab.load(fit_model("emcd", directory))
    path = get_data_path(ORACLE_FILE_NAME)
    frame = pd.read_csv(path, keep_default_na=False, nrows=EMCD_ROW_COUNT)
    timing, _ = time_call(partial(model.score, frame))

    predictor = model.scorer.predictor
    assert isinstance(predictor, NetworkPredictor)
    claims = model.read(frame).claims().select_columns(model.scorer.selected_features)
    # Members differ in size, so the timed ones are evenly spaced in order of size.
    members = sorted(predictor.members, key=lambda m: sum(layer.size for layer in m.weights))
    stride = len(members) // TIMED_MEMBER_COUNT
    torch_timing = Timing()
    differences = []
    for member in members[stride // 2 :: stride]:
        member_timing, torch_scores = time_torch_passes(member, predictor.inputs(claims))
        torch_timing += member_timing * stride
        scores = replace(predictor, members=[member]).draws(claims).mean(axis=0)
        differences.append(np.abs(torch_scores - scores).mean())
    print(
        f"EMCD, {len(members)} × {len(members[0].keep_masks[0])} passes over {len(claims):,} "
        f"claims: {timing}; PyTorch {torch_timing}, scaled from {TIMED_MEMBER_COUNT} members: "
        f"{torch_timing.wall_seconds / timing.wall_seconds:.0f}×. "
        f"Mean absolute score difference: {statistics.fmean(differences):.4f}."
    )


BENCHMARKS = {
    "one": benchmark_one_claim,
    "million": benchmark_million_claims,
    "emcd": benchmark_emcd,
}


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--work-directory", type=Path, help="keeps the fitted models for reuse")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"unknown benchmark {min(unknown_names)!r}")
    with TemporaryDirectory() as temporary_directory:
        directory = arguments.work_directory or Path(temporary_directory)
        directory.mkdir(parents=True, exist_ok=True)
        for name in arguments.names or BENCHMARKS:
            BENCHMARKS[name](directory)


if __name__ == "__main__":
    main()
