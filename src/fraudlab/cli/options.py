"""The arguments that several commands share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from fraudlab.errors import UserError

_READ_OPTION_FLAGS = {
    "sheet": "--sheet",
    "header": "--header",
    "separator": "--separator",
    "encoding": "--encoding",
    "decimal": "--decimal",
    "day_first": "--day-first",
}
# The flag for each parameter that an error of a saved model can name.
MODEL_PARAMETER_FLAGS = {
    **{f"dataset.{name}": flag for name, flag in _READ_OPTION_FLAGS.items()},
    "fraudlab.load(classes=...)": "--trust MODULE.CLASS (once for each class) and --config-dir",
}


def add_override_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    _add_config_dir_argument(parser)


def add_output_directory_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "output_directory",
        nargs="?",
        default="outputs",
        type=lambda text: parse_path(text.removeprefix("output_dir=")),
        metavar="output_dir=DIRECTORY",
        help="the directory that holds the runs (default: outputs)",
    )


def add_run_arguments(parser: ArgumentParser, run_help: str = "a finished run") -> None:
    """Add the positional arguments `run_directory` and `claims_path`."""
    parser.add_argument("run_directory", type=parse_path, metavar="RUN_DIRECTORY", help=run_help)
    parser.add_argument(
        "claims_path", type=parse_path, metavar="FILE", help="CSV, TSV, Excel or Parquet"
    )


def add_output_arguments(parser: ArgumentParser, output_help: str) -> None:
    """Add `-o`, as `output_path`, and `--force`."""
    parser.add_argument(
        "-o", "--output", dest="output_path", type=parse_path, metavar="PATH", help=output_help
    )
    parser.add_argument(
        "--force", action="store_true", help="overwrite an edited or unrelated output file"
    )


def add_trust_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trust",
        dest="trusted_names",
        action="extend",
        type=lambda names: names.split(","),
        default=[],
        metavar="MODULE.CLASS",
        help="a class of your own that the run may use; repeat it, or separate names by commas",
    )


def add_saved_model_arguments(parser: ArgumentParser) -> None:
    """Add the options that load a saved model and read a file of claims for it."""
    add_trust_argument(parser)
    _add_config_dir_argument(parser)
    group = parser.add_argument_group("the format of FILE, where it cannot be detected")
    group.add_argument("--sheet", help="a workbook's sheet, by name or by number from 1")
    group.add_argument(
        "--header", type=_parse_scalar, metavar="ROW", help="the header row, from 1, or false"
    )
    group.add_argument("--separator", help="comma, semicolon, tab, pipe or any one character")
    group.add_argument("--encoding", help="such as utf-8 or cp1252")
    group.add_argument("--decimal", metavar="point|comma", help="the decimal separator")
    group.add_argument(
        "--day-first",
        type=_parse_scalar,
        nargs="?",
        const=True,
        metavar="true|false",
        help="whether 01/02/2024 is in February",
    )


def get_read_options(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords of `SavedModel.read`."""
    return {name: getattr(arguments, name) for name in _READ_OPTION_FLAGS}


def import_trusted_classes(arguments: Namespace) -> list[type]:
    if arguments.config_dir:
        sys.path.append(str(arguments.config_dir.resolve()))
    try:
        return [resolve_name(name) for name in arguments.trusted_names]
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"--trust: {error}. Pass the module's directory to --config-dir.") from None


@contextmanager
def rename_parameters(flags: Mapping[str, str]) -> Iterator[None]:
    """Make a `UserError` from the block name `flags` instead of config keys or Python keywords."""
    try:
        yield
    except UserError as error:
        raise error.rename_parameters(flags) from None


def parse_path(text: str) -> Path:
    return Path(text).expanduser()


def _add_config_dir_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir", type=parse_path, metavar="DIRECTORY", help="your own configs and classes"
    )


def _parse_scalar(text: str) -> int | bool | str:
    if text.isdecimal():
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)
