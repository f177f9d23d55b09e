"""Size limits on a configuration, checked before anything is expanded or allocated."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from fraudlab.errors import UserError

MAX_RUN_COUNT = 10_000
MAX_NESTING_DEPTH = 32
_MAX_NODE_COUNT = 100_000
_MAX_YAML_BYTES = 2_000_000
_MAX_FOLD_COUNT = 1_000
_MAX_THRESHOLD_STEPS = 10_001
# A long string costs as much as several nodes each time that an alias or interpolation copies it.
_CHARACTERS_PER_NODE = 100
_INTERPOLATION = re.compile(r"\$\{\s*(?:oc\.select:\s*)?(\.*)([^${}:,\s]+)\s*[},]")


def check_yaml_file(path: Path) -> None:
    """Reject a file that is too large or too deeply nested once its aliases are expanded."""
    if path.stat().st_size > _MAX_YAML_BYTES:
        raise UserError(f"{path} exceeds the limit of {_MAX_YAML_BYTES:,} bytes for a YAML file.")
    try:
        text = path.read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not valid UTF-8 ({error}). Save it as UTF-8.") from None
    node_count = 0
    # For each open collection: its anchor, the node count at its start, and its height so far.
    stack: list[tuple[str | None, int, int]] = []
    anchors: dict[str | None, tuple[int, int]] = {}  # node count and height
    # Unlike the loader, the event parser neither recurses nor follows aliases.
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append((event.anchor, node_count, 1))
            node_count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start_count, height = stack.pop()
            anchors[anchor] = node_count - start_count, height
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = _count_scalar_nodes(event.value), 0
            node_count += anchors[event.anchor][0]
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in stack):
                raise UserError(f"{path}: the alias *{event.anchor} is inside its own anchor.")
            alias_count, height = anchors.get(event.anchor, (1, 0))
            node_count += alias_count
        if stack:
            anchor, start_count, parent_height = stack[-1]
            stack[-1] = anchor, start_count, max(parent_height, height + 1)
        if len(stack) + height > MAX_NESTING_DEPTH:
            raise UserError(f"{path} exceeds the limit of {MAX_NESTING_DEPTH} levels of nesting.")
        if node_count > _MAX_NODE_COUNT:
            raise UserError(
                f"{path} exceeds the limit of {_MAX_NODE_COUNT:,} values, with aliases expanded."
            )


def check_interpolations(config: Mapping[str, Any]) -> None:
    """Reject a configuration that its `${...}` interpolations would expand past the limit."""
    node_counts: dict[tuple[str, ...], int] = {}

    def count_nodes(key_path: tuple[str, ...]) -> int:
        if key_path in node_counts:
            return node_counts[key_path]
        node_counts[key_path] = 1  # OmegaConf reports a cycle itself
        value = _select_value(config, key_path)
        children: list[tuple[str, ...]] = []
        if isinstance(value, dict | list):
            keys = value if isinstance(value, dict) else range(len(value))
            children = [(*key_path, str(key)) for key in keys]
        elif isinstance(value, str):
            for dots, reference in _INTERPOLATION.findall(value):
                base_path = key_path[: -len(dots)] if dots else ()
                children.append((*base_path, *re.findall(r"[^.\[\]]+", reference)))
        own_count = _count_scalar_nodes(value) if isinstance(value, str) else 1
        node_counts[key_path] = own_count + sum(map(count_nodes, children))
        if node_counts[key_path] > _MAX_NODE_COUNT:
            raise UserError(
                f"{'.'.join(key_path)} exceeds the limit of {_MAX_NODE_COUNT:,} values, with "
                "interpolations expanded."
            )
        return node_counts[key_path]

    for section in config:
        count_nodes((section,))


def check_evaluation_size(config: Mapping[str, Any]) -> None:
    """Reject more folds or threshold steps than the limits allow."""
    k, repeats = (_select_value(config, ("split", key)) for key in ("k", "repeats"))
    if isinstance(k, int) and isinstance(repeats, int) and k * repeats > _MAX_FOLD_COUNT:
        raise UserError(
            f"split.k × split.repeats must be at most {_MAX_FOLD_COUNT:,}, not {k} × {repeats}."
        )
    for sweep in ("decision_sweep", "uncertainty_sweep"):
        steps = _select_value(config, ("threshold", sweep, "steps"))
        if isinstance(steps, int) and steps > _MAX_THRESHOLD_STEPS:
            raise UserError(
                f"threshold.{sweep}.steps must be at most {_MAX_THRESHOLD_STEPS:,}, not {steps}."
            )


def _count_scalar_nodes(text: str) -> int:
    return 1 + len(text) // _CHARACTERS_PER_NODE


def _select_value(node: Any, key_path: tuple[str, ...]) -> Any:
    for key in key_path:
        if isinstance(node, list) and key.isdecimal() and int(key) < len(node):
            node = node[int(key)]
        else:
            node = node.get(key) if isinstance(node, Mapping) else None
    return node
