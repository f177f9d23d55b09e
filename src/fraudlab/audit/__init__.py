"""Checks for properties of a table that make its results misleading. They never change a run."""

import json
from pathlib import Path

from fraudlab.audit.checks import leakage, overlap, proxies, sample_size, sentinels, temporal
from fraudlab.audit.context import AuditContext, Check
from fraudlab.audit.results import Audit, Concern, Severity
from fraudlab.cache import Cache
from fraudlab.data.splits import Split
from fraudlab.data.table import Table
from fraudlab.formatting import format_list

__all__ = ["CHECKS", "Audit", "Concern", "Severity", "audit"]

# The keys are the check ids in audit.json.
CHECKS: dict[str, Check] = {
    "leak": leakage.find_leaks,
    "stand-in": sentinels.find_sentinel_values,
    "identical-rows": overlap.find_duplicate_rows,
    "shared-identifier": overlap.find_shared_identifiers,
    "left-out": temporal.find_missing_times,
    "proxy": proxies.find_proxies,
    "calendar": temporal.find_rate_variation,
    "forward": temporal.compare_random_and_forward,
    "few-frauds": sample_size.find_small_test_set,
}
_MAX_FINDINGS_PER_CHECK = 8


def audit(table: Table, split: Split, *, seed: int, cache: Cache) -> Audit:
    """Run every check that applies to `table` under `split`."""
    context = AuditContext(table, split, seed)
    # The fingerprint omits identifiers and dropped columns, which the messages name.
    key = (table.fingerprint, context.identifier_codes, context.dropped_columns, split, seed)
    return cache.get_or_compute(
        "audit", key, lambda: _run_checks(context), save=_save_audit, load=_load_audit
    )


def _run_checks(context: AuditContext) -> Audit:
    concerns = []
    check_ids = []
    for check_id, check in CHECKS.items():
        findings = check(context)
        if findings is None:
            continue
        check_ids.append(check_id)
        for finding in findings[:_MAX_FINDINGS_PER_CHECK]:
            concerns.append(Concern(check_id, finding.severity, finding.message, finding.columns))
        if overflow := findings[_MAX_FINDINGS_PER_CHECK:]:
            columns = tuple(dict.fromkeys(name for finding in overflow for name in finding.columns))
            message = f"The {check_id} check also reports {format_list(columns, 20)}."
            concerns.append(Concern(check_id, overflow[0].severity, message, columns))
    return Audit(tuple(concerns), tuple(check_ids))


def _save_audit(result: Audit, directory: Path) -> None:
    (directory / "audit.json").write_text(json.dumps(result.to_json()))


def _load_audit(directory: Path) -> Audit:
    return Audit.from_json(json.loads((directory / "audit.json").read_text()))
