"""Rendering sections as one self-contained HTML file, which makes no network requests."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fraudlab.persistence.run_directory import CAVEAT_MESSAGES
from fraudlab.report.blocks import Block, Section


def render_page(
    title: str,
    sections: Sequence[Section],
    *,
    subtitle: str = "",
    command: str = "",
    caveats: Sequence[str] = (),
    data: object = None,
) -> str:
    """Return the HTML. `data` is embedded as JSON, in the element with the id "data"."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"group_by_type": _group_by_type, "encode_svg": _encode_svg}
    return environment.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        command=command,
        sections=[section for section in sections if section.blocks],
        caveats={caveat: CAVEAT_MESSAGES[caveat] for caveat in caveats},
        data=data,
    )


def _group_by_type(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Group consecutive blocks by class name, so that small figures can share a row."""
    return [(block_type.__name__, list(group)) for block_type, group in groupby(blocks, type)]


def _encode_svg(svg: str) -> str:
    """Return a data URL. Unlike inline SVG, an image runs no scripts and shares no ids."""
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
