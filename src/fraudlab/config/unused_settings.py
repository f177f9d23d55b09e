"""The settings that cannot change a run's result, given its other settings."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from fraudlab.capabilities import get_capabilities
from fraudlab.models.contract import SupportsIgnores
from fraudlab.models.gbm import GBM
from fraudlab.models.lightgbm_base import TreeModel
from fraudlab.models.networks.mlp import MLP
from fraudlab.recipe import RunSpec
from fraudlab.sampling import NoSampling
from fraudlab.selection import Exhaustive, Ranker, is_selector_active

# Other sections read these through interpolation, so their effect shows in those sections.
_INTERPOLATED_KEYS = (
    "protocol.holdout_validation",
    "protocol.stopping_metric",
    "protocol.uncertainty_threshold",
)


def find_unused_settings(config: Mapping[str, Any], spec: RunSpec) -> dict[str, str]:
    """Map the dotted key of each unused setting to the condition that disables it.

    The rules describe the built-in classes. A user's class may read any of its settings.
    """
    unused = _find_unused_selection_settings(spec)
    if _is_built_in(spec.model) and _is_built_in(spec.uq):
        unused |= _find_unused_model_settings(spec)
    if isinstance(spec.uq, SupportsIgnores):
        unused |= dict.fromkeys(spec.uq.ignores(spec.model), f"with uq={config['choices']['uq']}")
    if spec.tuning is None:
        unused["tuning"] = "without tune=true"
    if spec.threshold.amount is not None and _is_built_in(spec.threshold):
        unused["threshold.loss"] = "with threshold.amount set"
    if spec.triage.missed == 0 and _is_built_in(spec.triage):
        unused["triage.confidence"] = "with triage.missed=0"
    if config["split"].get("test_from") is not None and _is_built_in(spec.split):
        unused |= dict.fromkeys(("split.test", "split.whole_periods"), "with split.test_from set")
    if not config["dataset"].get("protected") and _is_built_in(spec.dataset):
        unused["dataset.use_protected"] = "without dataset.protected"
    return unused


def find_condition(key: str, unused: Mapping[str, str]) -> str | None:
    """Return the condition that disables `key` or a section above it, if any."""
    return next((unused[name] for name in unused if f"{key}.".startswith(f"{name}.")), None)


def serialize_effective_config(config: Mapping[str, Any], spec: RunSpec) -> str:
    """Return a string that is equal for two runs that differ only in unused settings."""
    excluded_keys = {"choices", *_INTERPOLATED_KEYS, *find_unused_settings(config, spec)}
    return json.dumps(_remove_keys(config, excluded_keys), default=repr)


def _find_unused_selection_settings(spec: RunSpec) -> dict[str, str]:
    selector = spec.selection
    unused = {}
    if isinstance(spec.sampling, NoSampling) or not is_selector_active(selector):
        unused["order"] = "without both a sampler and a selector"
    if not is_selector_active(selector):
        unused["protocol.select_on"] = "without a selector"
    if _is_built_in(selector) and isinstance(selector, Ranker) and selector.keep is not None:
        unused["selection.proxy_rows"] = "with selection.keep set"
    if type(selector) is Exhaustive:
        unused["selection.fits"] = "with selection=esa, which fits every subset"
    return unused


def _find_unused_model_settings(spec: RunSpec) -> dict[str, str]:
    model = spec.model
    tuning_space = {} if spec.tuning is None else spec.tuning.space
    unused = {}
    if not isinstance(model, MLP):
        unused["device"] = "without model=mlp"
    elif model.member_shapes and "member_shapes" not in tuning_space:
        unused["model.member_widths"] = "with model.member_shapes set"
    if get_capabilities(model).stops_early or "stopping_rounds" in tuning_space:
        return unused

    if not is_selector_active(spec.selection):
        unused["protocol.stop_on"] = "without early stopping or a selector"
    if isinstance(model, TreeModel):
        keys = ["model.stopping_metric", "model.stopping_tolerance"]
        # In a forest, the interval is also the number of trees in a draw.
        if isinstance(model, GBM):
            keys.append("model.stopping_interval")
        unused |= dict.fromkeys(keys, "with model.stopping_rounds=0")
    return unused


def _is_built_in(component: object) -> bool:
    return type(component).__module__.startswith("fraudlab.")


def _remove_keys(
    section: Mapping[str, Any], excluded_keys: Collection[str], prefix: str = ""
) -> dict[str, Any]:
    # A built-in class treats 1.0 and 1 alike; scikit-learn's `max_features` does not.
    is_built_in = str(section.get("_target_")).startswith("fraudlab.")
    remaining = {}
    for key, value in section.items():
        if f"{prefix}{key}" in excluded_keys:
            continue
        if isinstance(value, Mapping):
            value = _remove_keys(value, excluded_keys, f"{prefix}{key}.")
        elif is_built_in and isinstance(value, float) and value.is_integer():
            value = int(value)
        remaining[key] = value
    return remaining
