"""A study's hypotheses and tables, from study.json."""

from fraudlab.report.blocks import Block, ReportTable, Section, Statement
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.loader import SweepResults


def build_study_section(results: SweepResults, table_writer: TableWriter) -> Section:
    study = results.read_study()
    blocks: list[Block] = [
        Statement(
            finding["claim"],
            finding["evidence"],
            tag="Supported" if finding["held"] else "Not supported",
            status="good" if finding["held"] else "bad",
        )
        for finding in study.get("findings", ())
    ]
    for stored in study.get("exhibits", ()):
        table = ReportTable(
            title=stored["title"],
            headings=stored["headings"],
            rows=stored["rows"],
            label_column_count=stored["labels"],
            caption=stored["note"],
        )
        blocks.append(table_writer.write_table(f"study_{stored['name']}", table))
    return Section("Study", blocks)
