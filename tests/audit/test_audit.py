import json

import pandas as pd
import pytest

from fraudlab.audit import CHECKS, Audit, audit
from fraudlab.cache import Cache
from fraudlab.data.dataset import Dataset
from fraudlab.data.splits import Holdout, KFold
from fraudlab.data.synthetic import Synthetic, generate_claims


def test_audit_reports_only_baseline_aurocs_for_clean_table(claims, run_audit):
    [concern] = run_audit(claims).concerns
    assert (concern.check, concern.severity) == ("forward", "note")


@pytest.mark.parametrize(
    ("row_count", "seed"), [(300, 0), (300, 1), (1000, 2), (3000, 3), (8000, 4)]
)
def test_audit_has_no_false_positives_on_synthetic_table(row_count, seed):
    table = Dataset(target="FraudFound_P").table_of(generate_claims(row_count, seed=seed)[0])
    concerns = audit(table, Holdout(), seed=seed, cache=Cache()).concerns
    assert {concern.check for concern in concerns if concern.severity != "note"} <= {"few-frauds"}


def test_audit_merges_findings_above_limit(claims, run_check):
    label_copies = {f"x{index}": claims.fraud for index in range(12)}
    concerns = run_check("leak", claims.assign(**label_copies))
    assert len(concerns) == 9
    assert {name for concern in concerns for name in concern.columns} == set(label_copies)


def test_audit_without_labels_runs_unsupervised_checks(claims, run_audit):
    claims.loc[0, "age"] = 229
    result = run_audit(claims.drop(columns="fraud"), target="none")
    assert result.checks == ("stand-in", "identical-rows")
    assert [concern.columns for concern in result.concerns] == [("age",)]


def test_audit_accepts_six_rows(claims, find_warnings):
    frame = pd.concat([claims[claims.fraud][:3], claims[~claims.fraud][:3]])
    assert [concern.check for concern in find_warnings(frame)] == ["few-frauds"]


def test_audit_caches_by_split(tmp_path, monkeypatch):
    table = Synthetic(target="FraudFound_P", rows=500).load()
    expected = audit(table, Holdout(), seed=0, cache=Cache(tmp_path))
    monkeypatch.setitem(CHECKS, "few-frauds", lambda context: [])
    assert audit(table, Holdout(), seed=0, cache=Cache(tmp_path)) == expected
    assert audit(table, KFold(), seed=0, cache=Cache(tmp_path)) != expected


def test_from_json_round_trips_stored_keys():
    concern = {"check": "leak", "severity": "serious", "message": "Text.", "columns": ["paid"]}
    stored = {"concerns": [concern], "checks": ["leak", "proxy"]}
    assert json.loads(json.dumps(Audit.from_json(stored).to_json())) == stored
