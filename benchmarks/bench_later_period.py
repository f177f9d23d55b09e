"""Fit on the vehicle claims of 1994-95, and count what the saved model clears in 1996.

FRAUDLAB_DATA=DIRECTORY python benchmarks/bench_later_period.py --seeds 14 run model=gbm
FRAUDLAB_DATA=DIRECTORY python benchmarks/bench_later_period.py --seeds 5 study best
"""

import contextlib
import io
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from arguments import create_parser
from real_data import ORACLE_FILE_NAME, get_data_path
from sklearn.metrics import roc_auc_score

import fraudlab
from fraudlab.cli import main as run_command

TARGET = "FraudFound_P"


def evaluate_seed(
    command: list[str], seed: int, earlier: pd.DataFrame, later: pd.DataFrame
) -> dict[str, float]:
    with TemporaryDirectory() as directory:
        path = Path(directory, "claims.csv")
        earlier.to_csv(path, index=False)
        overrides = ["dataset=oracle", f"dataset.path={path}", f"seed={seed}"]
        overrides += [f"output_dir={directory}", "mlflow.enabled=false", "report=false"]
        with contextlib.redirect_stdout(io.StringIO()):
            run_command([*command, *overrides])
        (sweep_record,) = Path(directory).glob("*/sweep.json")
        scored = fraudlab.load(sweep_record.parent).score(later, reasons=0)
    is_fraud = later[TARGET] == "1"
    is_cleared = scored.decision == "clear"
    return {
        "claims_cleared": is_cleared.mean(),
        "frauds_cleared": is_cleared[is_fraud].mean(),
        "claims_referred": (scored.decision == "investigate").mean(),
        "auroc": roc_auc_score(is_fraud, scored.score),
    }


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=14)
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    claims = pd.read_csv(get_data_path(ORACLE_FILE_NAME), dtype=str, keep_default_na=False)
    earlier, later = claims[claims.Year != "1996"], claims[claims.Year == "1996"]
    results = pd.DataFrame(
        evaluate_seed(arguments.command, seed, earlier, later) for seed in range(arguments.seeds)
    )
    print(results.agg(["mean", "min", "max"]).round(3))
    print(f"Seeds that cleared over 5% of frauds: {(results.frauds_cleared > 0.05).sum()}")


if __name__ == "__main__":
    main()
