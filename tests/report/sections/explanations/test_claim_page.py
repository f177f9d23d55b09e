import fraudlab
from fraudlab.report.sections.explanations.claim_page import format_prediction_cells
from fraudlab.runs.claim_explanation import RunExplanation


def test_format_prediction_cells_thresholds_determine_decision(
    run_on_claims, generate_claims, tmp_path
):
    run_directory = run_on_claims(generate_claims(4000).drop(columns="claim_date"))["folder"][0]
    model = fraudlab.load(run_directory)
    scoring_input = model.read(tmp_path / "claims.csv")
    scored = model.score(tmp_path / "claims.csv").reset_index(drop=True)

    for decision, queue_index in (("clear", 0), ("review", 1), ("investigate", 2)):
        scores = scored.query("decision == @decision")["score"].sort_values()
        run = RunExplanation.from_model("run", model, scoring_input, scores.index[-1], 1)
        values = {label: cell.value for label, cell in format_prediction_cells(run)}
        boundaries = [0, values["Clear below"], values["Investigate from"], 1]
        assert run.decision == decision
        assert boundaries[queue_index] <= values["Score"] < boundaries[queue_index + 1]
        assert values["Classification threshold"] == model.decision_rule.threshold
