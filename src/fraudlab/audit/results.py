"""The results of an audit, and their stored form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, get_args

Severity = Literal["serious", "warning", "note"]


class Finding(NamedTuple):
    """One result of a check. The attributes are those of `Concern`."""

    severity: Severity
    message: str
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Concern:
    """A finding with the id of its check.

    Attributes:
        check: The check id, a key of `fraudlab.audit.CHECKS`.
        severity: "serious" if the results are probably invalid, "warning" if they may mislead,
            and "note" if no change is needed.
        message: Plain text with the evidence and the fix.
        columns: The names of the affected columns.
    """

    check: str
    severity: Severity
    message: str
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Audit:
    """The result of auditing one table.

    Attributes:
        concerns: The concerns, sorted by descending severity.
        checks: The ids of the checks that applied to the table, with or without findings.
    """

    concerns: tuple[Concern, ...]
    checks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "concerns", tuple(sorted(self.concerns, key=get_severity_rank)))

    def to_json(self) -> dict[str, Any]:
        concerns = [
            {
                "check": concern.check,
                "severity": concern.severity,
                "message": concern.message,
                "columns": list(concern.columns),
            }
            for concern in self.concerns
        ]
        return {"concerns": concerns, "checks": list(self.checks)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        concerns = (
            Concern(entry["check"], entry["severity"], entry["message"], tuple(entry["columns"]))
            for entry in stored["concerns"]
        )
        return cls(tuple(concerns), tuple(stored["checks"]))


def get_severity_rank(finding: Finding | Concern) -> int:
    """Return a sort key that puts the most severe first."""
    return get_args(Severity).index(finding.severity)
