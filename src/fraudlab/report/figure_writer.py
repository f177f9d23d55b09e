"""Rendering a figure as SVG for the page, and as SVG and PDF files for a paper."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from fraudlab.report import style
from fraudlab.report.blocks import ReportFigure

_CAVEAT_LABELS = {
    "synthetic": "Synthetic data",
    "optimistic": "Optimistic: selected on test rows",
}
_CAVEAT_STRIP_HEIGHT = 0.16  # inches
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class FigureWriter:
    """Renders figures in the report's style.

    Attributes:
        output_directory: Where the SVG and PDF files are saved; None saves no files.
        caveats: Keys of `CAVEAT_MESSAGES`, which are printed below every figure.
    """

    output_directory: Path | None = None
    caveats: Sequence[str] = ()

    def write_figure(
        self,
        file_stem: str,
        plot: Callable[[Figure], object],
        *,
        title: str,
        caption: str,
        size: tuple[float, float],
    ) -> ReportFigure:
        """Call `plot` on an empty figure of `size` (width, height) inches, and render it."""
        with mpl.rc_context(), warnings.catch_warnings():
            mpl.rcdefaults()
            mpl.rcParams.update(style.RC_PARAMS)
            # The browser has fonts for the scripts that matplotlib's font lacks.
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure = Figure(size, layout="constrained")
            plot(figure)
            # With a layout engine attached, each savefig would compute the layout again.
            if layout_engine := figure.get_layout_engine():
                layout_engine.execute(figure)
                figure.set_layout_engine(None)
            bounds = self._add_caveats(figure)
            buffer = io.StringIO()
            figure.savefig(buffer, format="svg", bbox_inches=bounds, metadata={"Date": None})
            svg = _INVALID_XML_CHARACTER.sub("\ufffd", buffer.getvalue())
            file_names = self._save_files(file_stem, figure, bounds, svg)
        return ReportFigure(title, caption, svg, figure.get_figwidth(), file_names)

    def _add_caveats(self, figure: Figure) -> Bbox:
        """Print the caveats in a strip below the figure, and return the bounds of both."""
        width, height = figure.get_size_inches()
        if not self.caveats:
            return Bbox.from_extents(0, 0, width, height)
        text = " · ".join(_CAVEAT_LABELS.get(name, name.capitalize()) for name in self.caveats)
        position = (1 - 0.04 / width, -0.03 / height)
        figure.text(*position, text, ha="right", va="top", size=6.5, color=style.VERMILION)
        return Bbox.from_extents(0, -_CAVEAT_STRIP_HEIGHT, width, height)

    def _save_files(self, file_stem: str, figure: Figure, bounds: Bbox, svg: str) -> list[str]:
        if self.output_directory is None:
            return []
        self.output_directory.mkdir(parents=True, exist_ok=True)
        (self.output_directory / f"{file_stem}.svg").write_text(svg, encoding="utf-8")
        pdf_path = self.output_directory / f"{file_stem}.pdf"
        figure.savefig(pdf_path, bbox_inches=bounds, metadata={"CreationDate": None})
        return [f"{self.output_directory.name}/{pdf_path.name}", ".svg"]
