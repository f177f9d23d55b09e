"""Saving a table as CSV, with unrounded values, and as LaTeX, with the displayed text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fraudlab.atomic_io import write_text_atomically
from fraudlab.persistence.run_directory import CAVEAT_MESSAGES
from fraudlab.report.blocks import MISSING_CELL, Cell, ReportTable
from fraudlab.runs.summary import write_csv

_MAX_ROWS_PER_PAGE = 45
# Styler's escape="latex" covers only the first two lines, and not the caption.
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"−": "$-$", "±": r"$\pm$", "×": r"$\times$", "–": "--"}
    # At the start of a row, these would be read as arguments of the preceding line break.
    | {"[": "{[}", "*": "{*}"}
)
_LONG_TABLE_TEMPLATE = r"""%% \usepackage{booktabs,longtable}
{\tiny\setlength{\tabcolsep}{2pt}
%(longtable)s}
"""
_TABLE_TEMPLATE = r"""%% \usepackage{adjustbox,booktabs}
\begin{table}
\centering
\caption{%(caption)s}
\begin{adjustbox}{max width=\linewidth}
%(tabular)s\end{adjustbox}
\end{table}
"""


@dataclass(frozen=True)
class TableWriter:
    """Saves tables as files.

    Attributes:
        output_directory: Where the CSV and LaTeX files are saved.
        caveats: Keys of `CAVEAT_MESSAGES`, which become CSV columns and part of the caption.
    """

    output_directory: Path
    caveats: Sequence[str] = ()

    def write_table(self, file_stem: str, table: ReportTable) -> ReportTable:
        """Save `table`, and return a copy that names its files."""
        self.output_directory.mkdir(exist_ok=True)
        caveat_columns = dict.fromkeys(self.caveats, True)
        csv_path = self.output_directory / f"{file_stem}.csv"
        write_csv(csv_path, [row | caveat_columns for row in _build_csv_rows(table)])
        write_text_atomically(csv_path.with_suffix(".tex"), render_latex(table, self.caveats))
        return replace(table, file_names=[f"{self.output_directory.name}/{csv_path.name}", ".tex"])


def render_latex(table: ReportTable, caveats: Sequence[str] = ()) -> str:
    """Return a booktabs table, or a longtable if the rows do not fit on one page."""
    sentences = [f"{table.title}.", table.caption, *(CAVEAT_MESSAGES[name] for name in caveats)]
    caption = _escape_latex(" ".join(sentences))
    frame = pd.DataFrame(
        [[_escape_latex(_convert_to_cell(value).full_text) for value in row] for row in table.rows],
        columns=[_escape_latex(heading) for heading in table.headings],
        dtype=object,
    )
    styler = frame.style.hide(axis="index")
    column_format = ("l" * table.label_column_count).ljust(len(table.headings), "r")
    if len(table.rows) <= _MAX_ROWS_PER_PAGE:
        tabular = styler.to_latex(column_format=column_format, hrules=True)
        return _TABLE_TEMPLATE % {"caption": caption, "tabular": tabular}
    # Styler drops the rows beyond this limit.
    with pd.option_context("styler.render.max_elements", frame.size):
        longtable = styler.to_latex(
            column_format=column_format, hrules=True, environment="longtable", caption=caption
        )
    return _LONG_TABLE_TEMPLATE % {"longtable": longtable}


def _build_csv_rows(table: ReportTable) -> list[dict[str, object]]:
    """Return the rows by heading, with two more columns for each column that has intervals."""
    csv_rows: list[dict[str, object]] = [{} for _ in table.rows]
    for heading, *values in zip(table.headings, *table.rows, strict=True):
        cells = [_convert_to_cell(value) for value in values]
        has_intervals = any(cell.interval for cell in cells)
        for csv_row, cell in zip(csv_rows, cells, strict=True):
            is_text = cell.value is None and cell.text != MISSING_CELL.text
            csv_row[heading] = cell.text if is_text else cell.value
            if has_intervals:
                low, high = cell.interval or (None, None)
                csv_row |= {f"{heading} low": low, f"{heading} high": high}
    return csv_rows


def _convert_to_cell(value: str | Cell) -> Cell:
    return Cell(value) if isinstance(value, str) else value


def _escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_ESCAPES)
