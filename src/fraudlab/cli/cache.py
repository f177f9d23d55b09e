"""Show the size of the stage cache, limit it, or clear it. Run directories are never modified.

fraudlab cache
fraudlab cache --limit 2GB
fraudlab cache --clear output_dir=results
"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter

from fraudlab.cli.options import add_output_directory_argument
from fraudlab.terminal_text import escape_control_characters

_BYTES_PER_UNIT = {"k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def add_arguments(parser: ArgumentParser) -> None:
    add_output_directory_argument(parser)
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--limit",
        dest="max_bytes",
        type=_parse_size,
        metavar="SIZE",
        help="evict the least recently used entries down to this size",
    )
    group.add_argument(
        "--clear", dest="max_bytes", action="store_const", const=0, help="evict all entries"
    )


def run_command(arguments: Namespace) -> int:
    from rich.filesize import decimal as format_size

    from fraudlab.cache import Cache

    cache = Cache(arguments.output_directory / "cache")
    if arguments.max_bytes is not None:
        print(f"Freed {format_size(cache.evict_entries(arguments.max_bytes))}.")
    stage_sizes: Counter[str] = Counter()
    entry_counts: Counter[str] = Counter()
    for entry_path, size in cache.list_entries():
        stage_sizes[entry_path.parent.name] += size
        entry_counts[entry_path.parent.name] += 1
    entry_count = entry_counts.total()
    noun = "entry" if entry_count == 1 else "entries"
    directory_name = escape_control_characters(str(cache.directory))
    print(f"{directory_name}: {format_size(stage_sizes.total())} in {entry_count:,} {noun}")
    for stage, size in stage_sizes.most_common():
        print(f"  {stage}: {format_size(size)} in {entry_counts[stage]:,}")
    return 0


def _parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt])b?", text.lower())
    if not match:
        raise ArgumentTypeError(f"expected a size such as 500MB or 2GB, not {text!r}")
    return int(float(match[1]) * _BYTES_PER_UNIT[match[2]])
