"""Building a `RunSpec` from a resolved config."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from fraudlab.capabilities import get_capabilities
from fraudlab.config.groups import COMPONENT_GROUPS
from fraudlab.config.limits import check_evaluation_size
from fraudlab.data.settings import NO_TARGET
from fraudlab.errors import UserError
from fraudlab.hashing.user_code import unload_stale_modules
from fraudlab.recipe import RunSpec
from fraudlab.validation import check_boolean

Config = dict[str, Any]


def instantiate_section(name: str, section_json: str) -> Any:
    """Return the object that the config section `name` describes.

    The section is given as JSON, so that the arguments are hashable and the call can be cached.
    """
    section = json.loads(section_json)
    if not isinstance(section, dict) or "_target_" not in section:
        raise UserError(f"The settings under `{name}` name no class. Give them a `_target_`.")
    for target in _list_imported_targets(section):
        unload_stale_modules(target)
    try:
        return instantiate(_escape_interpolations(section), _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__
        if isinstance(cause, UserError):
            raise cause from None
        if isinstance(cause, ImportError):
            raise UserError(
                f"Cannot import a `_target_` under `{name}`: {cause.__cause__ or cause}. "
                "Put its module in the --config-dir directory, or install it."
            ) from None
        if isinstance(cause, TypeError | ValueError):
            raise UserError(f"{section['_target_']} rejects its settings: {cause}") from None
        raise


def build_spec(
    config: Config, build_section: Callable[[str, str], Any] = instantiate_section
) -> RunSpec:
    """Instantiate the components of `config`. `build_section` may be a cached function."""
    check_boolean("tune", config["tune"])
    check_evaluation_size(config)
    section_names = [*COMPONENT_GROUPS, "triage"]
    if config["tune"]:
        section_names.append("tuning")
    components = {name: build_section(name, json.dumps(config.get(name))) for name in section_names}
    has_null_target = config["dataset"].get("target", "") is None
    if has_null_target and not get_capabilities(components["model"]).needs_labels:
        unlabelled_section = config["dataset"] | {"target": NO_TARGET}
        components["dataset"] = build_section("dataset", json.dumps(unlabelled_section))
    return RunSpec(
        **components, order=config["order"], seed=config["seed"], device=config["device"]
    )


def _list_imported_targets(node: Any) -> Iterator[str]:
    """Yield the dotted name of every class and function that instantiating `node` imports."""
    if isinstance(node, dict):
        target = str(node.get("_target_", ""))
        if target.startswith("hydra.utils.get_"):
            yield from map(str, [node.get("path", ""), *node.get("_args_", ())])
        elif target:
            yield target
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _list_imported_targets(child)


def _escape_interpolations(node: Any) -> Any:
    """Escape `${` for the two further times that `instantiate` resolves a value."""
    if isinstance(node, dict):
        return {key: _escape_interpolations(child) for key, child in node.items()}
    if isinstance(node, list):
        return [_escape_interpolations(child) for child in node]
    return node.replace("${", r"\\\${") if isinstance(node, str) else node
