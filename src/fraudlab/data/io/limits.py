"""The maximum size of an input table."""

from fraudlab.errors import UserError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_BYTES = 4_000_000_000


def check_limits(
    source_name: str, *, row_count: int = 0, column_count: int = 0, byte_count: int = 0
) -> None:
    """Raise `UserError` if a count exceeds its limit."""
    for count, limit, unit in (
        (row_count, MAX_ROWS, "rows"),
        (column_count, MAX_COLUMNS, "columns"),
        (byte_count, MAX_BYTES, "bytes"),
    ):
        if count > limit:
            raise UserError(
                f"{source_name} has more than {limit:,} {unit}, which is the limit. Export a "
                "subset."
            )
