from fraudlab.atomic_io import read_json
from fraudlab.cli import main
from fraudlab.data.red_flags import generate_claims

OVERRIDES = ["seeds=2", "model.maps=2", "model.epochs=40", "mlflow.enabled=false", "report=false"]


def run_study(output_directory, *overrides):
    """Return the sweep directory, its study.json, and that file's tables by name."""
    arguments = [f"output_dir={output_directory}", *OVERRIDES, *overrides]
    assert main(["study", "feature-map", *arguments]) == 0
    (directory,) = output_directory.glob("study-*")
    record = read_json(directory / "study.json")
    return directory, record, {table["name"]: table for table in record["exhibits"]}


def test_run_study_follows_published_design(tmp_path):
    directory, record, tables = run_study(tmp_path)
    totals = {
        (source, subset): sum(int(cell.split()[0]) for cell in cells)
        for source, subset, *cells in tables["table_1"]["rows"]
    }
    for source in ("Feature map", "adjuster", "investigator", "Published: adjuster"):
        assert [totals[source, subset] for subset in ("Training", "Holdout")] == [77, 50]
    assert "functions of the flags" in tables["consistency"]["note"]
    assert len(tables["against_labels"]["rows"]) == 4
    assert len(record["findings"]) == 2
    assert "synthetic" in record["caveats"]
    maps = read_json(directory / "winner/model/predictor/maps.json")
    assert (maps["ordering"], len(maps["flags"]), maps["others"]) == ("flags", 65, [])


def test_run_study_accepts_flags_without_labels_or_assessors(tmp_path):
    path = tmp_path / "flags.csv"
    generate_claims(60).iloc[:, :12].to_csv(path, index=False)
    _, record, tables = run_study(tmp_path, "dataset=file", f"dataset.path={path}")
    assert "against_labels" not in tables
    assert "dataset.assessors" in tables["consistency"]["note"]
    assert not record["findings"]
