import numpy as np
import pytest

from fraudlab.report.blocks import Statement
from fraudlab.report.sections.decisions import build_decisions_section
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.loader import SweepResults


@pytest.fixture
def build_blocks(run_on_claims, tmp_path):
    def build_blocks(claims):
        sweep_directory = run_on_claims(claims)["folder"][0].parent
        (configuration,) = SweepResults.from_directory(sweep_directory).configurations
        return build_decisions_section(configuration, TableWriter(tmp_path / "tables")).blocks

    return build_blocks


def test_build_decisions_section_tested_model_is_saved(build_blocks, generate_claims):
    (queue_table,) = build_blocks(generate_claims(1000).drop(columns="claim_date"))
    assert queue_table.headings[-1] == "Fraction of frauds"
    assert "detected" not in queue_table.caption


def test_build_decisions_section_states_final_fit(build_blocks, generate_claims):
    statement, _ = build_blocks(generate_claims(1000))
    assert isinstance(statement, Statement)
    assert statement.tag == "Final fit"


def test_build_decisions_section_unexamined_claims(build_blocks, generate_claims):
    claims = generate_claims(1000).drop(columns="claim_date")
    claims["fraud"] = claims["fraud"].astype("Int8").mask(np.arange(1000) % 4 == 0)
    (queue_table,) = build_blocks(claims)
    assert queue_table.headings[-1] == "Fraction of detected frauds"
    assert "5% of detected frauds" in queue_table.caption
