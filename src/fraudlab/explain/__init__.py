"""Attributions of a model's scores to the user's columns: SHAP, break-down and importance."""

from fraudlab.explain.contributions import Contributions
from fraudlab.explain.records import explain_claim, explain_model
from fraudlab.explain.registry import shap_values

__all__ = ["Contributions", "explain_claim", "explain_model", "shap_values"]
