"""Detection of columns that are written after a claim is reported, from training rows only."""

from fraudlab.features.post_report.analysis import (
    PostReportAnalysis,
    PostReportColumn,
    find_post_report_columns,
)

__all__ = ["PostReportAnalysis", "PostReportColumn", "find_post_report_columns"]
