"""Show how a file's columns are read and what its audit finds, and write its data set YAML.

fraudlab inspect claims.xlsx --target fraud_reported
fraudlab inspect claims.csv --target Status --positive Fraud -o claims.yaml dataset.time=Date
fraudlab inspect claims.yaml    (again, after editing it)
"""

import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from fraudlab.cli.options import add_output_arguments, parse_path
from fraudlab.errors import UserError
from fraudlab.formatting import format_count, format_list_override

if TYPE_CHECKING:
    from fraudlab.data.table import Table
    from fraudlab.runs.console import Console

_YAML_SUFFIXES = (".yaml", ".yml")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "input_path",
        type=parse_path,
        metavar="FILE",
        help="CSV, TSV, Excel, Parquet, or a data set YAML",
    )
    parser.add_argument("--target", metavar="COLUMN", help="the label column, or none")
    for flag, class_name in (("--positive", "fraud"), ("--negative", "a legitimate claim")):
        parser.add_argument(
            flag,
            action="append",
            metavar="VALUE",
            help=f"the target's value for {class_name}; can be repeated",
        )
    add_output_arguments(parser, "the YAML file to write (default: outputs/FILE.yaml)")
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="as for run: dataset.*, split, seed"
    )


def run_command(arguments: Namespace) -> int:
    from fraudlab.audit import audit
    from fraudlab.audit.context import AuditContext
    from fraudlab.cache import Cache
    from fraudlab.config.dataset_yaml import render_dataset_yaml
    from fraudlab.config.sweep_plan import plan_sweep
    from fraudlab.runs.console import Console

    _check_arguments(arguments)
    (planned_run,) = plan_sweep(_build_overrides(arguments), multirun=False)
    spec = planned_run.spec
    console = Console()
    table = spec.dataset.load()
    excluded_columns = AuditContext(table, spec.split, spec.seed).post_report.excluded
    _print_columns(table, excluded_columns, console)
    # The audit skips its checks on a table that cannot be split, so report that error here.
    spec.split.make_folds(table, spec.seed)
    table_audit = audit(table, spec.split, seed=spec.seed, cache=Cache())
    console.print_audit(table.name, table_audit)
    _suggest_protected_columns(table, excluded_columns, console)
    console.print_message()

    yaml_path = arguments.input_path
    if yaml_path.suffix not in _YAML_SUFFIXES:
        config = planned_run.config
        stem = re.sub(r"[^\w.-]+", "_", arguments.input_path.stem)
        yaml_path = arguments.output_path or parse_path(str(config["output_dir"])) / f"{stem}.yaml"
        action = "Replaced" if yaml_path.exists() else "Wrote"
        text = render_dataset_yaml(config["dataset"], table, table_audit, excluded_columns)
        is_default_path = arguments.output_path is None
        _write_yaml(yaml_path, text, force=arguments.force, is_default_path=is_default_path)
        console.print_message(f"{action} {yaml_path}")
    dataset_override = shlex.quote(f"dataset={yaml_path}")
    model = "som" if table.labels is None else "gbm"
    console.print_message(f"Next: fraudlab run {dataset_override} model={model}")
    return 0


def _check_arguments(arguments: Namespace) -> None:
    input_path = arguments.input_path
    output_path = arguments.output_path
    for override in arguments.overrides:
        if override.partition("=")[0].lstrip("+") in ("dataset", "dataset.path"):
            raise UserError(f"inspect reads {input_path}. Remove the override {override}.")
    if output_path and output_path.suffix not in _YAML_SUFFIXES:
        raise UserError(f"-o {output_path} must end in .yaml, for `fraudlab run` to accept it.")
    if output_path and input_path.suffix in _YAML_SUFFIXES:
        raise UserError(f"{input_path} is already a data set YAML. Remove -o, and edit or copy it.")


def _build_overrides(arguments: Namespace) -> list[str]:
    """Convert the command's arguments to the equivalent overrides of `fraudlab run`."""
    from fraudlab.config.overrides import quote_value

    input_path = arguments.input_path
    if input_path.suffix in _YAML_SUFFIXES:
        overrides = [f"dataset={quote_value(str(input_path))}"]
    else:
        # A symbolic link is not resolved, so that the YAML follows it to the next export.
        absolute_path = input_path.parent.resolve() / input_path.name
        overrides = ["dataset=file", f"dataset.path={quote_value(str(absolute_path))}"]
    if arguments.target is not None:
        overrides.append(f"dataset.target={quote_value(arguments.target)}")
    for name, values in (("positive", arguments.positive), ("negative", arguments.negative)):
        if values:
            overrides.append(f"dataset.{name}=[{','.join(map(quote_value, values))}]")
    return [*overrides, *arguments.overrides]


def _print_columns(table: "Table", excluded_columns: Collection[str], console: "Console") -> None:
    title = f"{table.name}: {format_count(len(table), 'claim')}"
    if table.labels is not None:
        title += f", {table.labels.sum():,} of them frauds"
    rows = []
    for column in table.summarize_columns():
        labels = [column.name, column.role, column.reason]
        if column.name in excluded_columns:
            labels = [column.name, "excluded", "written after the claim is reported"]
        rows.append([*labels, f"{column.distinct_count:,}", f"{column.missing_count:,}"])
    headings = ["Column", "Role", "Reason", "Distinct", "Missing"]
    console.print_table(title, headings, rows, label_column_count=3)
    for note in table.notes:
        console.print_message(note)


def _suggest_protected_columns(
    table: "Table", excluded_columns: Collection[str], console: "Console"
) -> None:
    from fraudlab.data.schema.name_hints import find_protected_columns

    skipped = {*table.protected_columns, *excluded_columns}
    names = [field.name for field in table.fields if field.is_feature and field.name not in skipped]
    attributes = find_protected_columns(names)
    if not attributes:
        return
    columns = ", ".join(f"{name!r} ({attribute})" for name, attribute in attributes.items())
    override = format_list_override("dataset.protected", [*table.protected_columns, *attributes])
    console.print_message()
    console.print_message("Columns that may be protected", "bold")
    console.print_message(
        f"  {columns}. To exclude them from the model and compare error rates between their "
        f"groups, set {override}."
    )


def _write_yaml(path: Path, text: str, *, force: bool, is_default_path: bool) -> None:
    """Write `text`. Without `force`, only an unedited file at the default path is overwritten."""
    from fraudlab.config.dataset_yaml import is_unedited

    try:
        if not force and path.is_file():
            existing_text = path.read_text("utf-8", "replace")
            if existing_text != text and not (is_default_path and is_unedited(existing_text)):
                raise UserError(
                    f"{path} already exists and was not changed. Write to another file with -o, "
                    "or overwrite it with --force."
                )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another -o.") from None
