"""The elements of a page. Every string is plain text, which the writers escape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

# The CSS class that colors a cell or a statement's tag.
Status: TypeAlias = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True)
class Cell:
    """A formatted value in a table or a tile.

    Attributes:
        text: The displayed text.
        value: The unrounded number, for sorting and for the CSV file.
        interval_text: The confidence interval as displayed after `text`.
        interval: The unrounded ends of that interval, for the CSV file.
        status: The color of the text.
    """

    text: str
    value: float | None = None
    interval_text: str = ""
    interval: tuple[float, float] | None = None
    status: Status = ""

    @property
    def full_text(self) -> str:
        return f"{self.text} ({self.interval_text})" if self.interval_text else self.text


MISSING_CELL = Cell("–")


@dataclass(frozen=True)
class ReportTable:
    """A sortable table.

    Attributes:
        title: The heading above the table.
        headings: The column headings.
        rows: One cell per heading in each row.
        label_column_count: The number of leading text columns, which are left-aligned.
        caption: The text below the table.
        highlighted_row_index: The row that is set in bold, if any.
        file_names: The table's CSV and LaTeX files, as the caption lists them.
    """

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    label_column_count: int = 1
    caption: str = ""
    highlighted_row_index: int | None = None
    file_names: Sequence[str] = ()


@dataclass(frozen=True)
class ReportFigure:
    """A figure that `FigureWriter.write_figure` has rendered.

    Attributes:
        title: The heading above the figure.
        caption: The text below the figure.
        svg: The SVG document.
        width: The width in inches. Figures of up to about 4 inches share a row.
        file_names: The figure's PDF and SVG files, as the caption lists them.
    """

    title: str
    caption: str
    svg: str
    width: float
    file_names: Sequence[str] = ()


@dataclass(frozen=True)
class Statement:
    """A finding with its evidence.

    Attributes:
        headline: The finding, set in bold.
        detail: The evidence, which continues the paragraph.
        tag: A short label in the margin.
        status: The color of the tag.
    """

    headline: str
    detail: str = ""
    tag: str = ""
    status: Status = ""


@dataclass(frozen=True)
class MetricTiles:
    """A row of values in large type.

    Attributes:
        cells: Each value, by the label above it.
    """

    cells: Mapping[str, Cell]


@dataclass(frozen=True)
class Preformatted:
    """Monospaced `text` whose line breaks are kept."""

    text: str


@dataclass(frozen=True)
class Collapsible:
    """`blocks` that are hidden until the reader clicks `title`."""

    title: str
    blocks: Sequence["Block"]


# A string is a paragraph.
Block: TypeAlias = (
    str | ReportTable | ReportFigure | Statement | MetricTiles | Preformatted | Collapsible
)


@dataclass(frozen=True)
class Section:
    """`blocks` under the heading `title`. A section without blocks is omitted from the page."""

    title: str
    blocks: Sequence[Block]
