"""The optional flags of a model or predictor."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Capabilities:
    """A component declares a capability as an attribute or property of the same name.

    Attributes:
        stops_early: The model needs an early stopping set, held out before resampling.
        needs_labels: The model cannot be fitted on unlabelled claims.
        thread_safe: Several threads may call the component at once.
        uses_time_features: The model is also given the claim's date, and decides whether to use it.
    """

    stops_early: bool = False
    needs_labels: bool = True
    thread_safe: bool = False
    uses_time_features: bool = False


def get_capabilities(component: object) -> Capabilities:
    return Capabilities(
        *(bool(getattr(component, field.name, field.default)) for field in fields(Capabilities))
    )
