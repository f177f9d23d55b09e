"""Which labelled claims of a file are independent evidence about a model."""

from dataclasses import dataclass

import numpy as np

from fraudlab.monitoring.label_selection import LabelSelectionTest
from fraudlab.monitoring.provenance import Provenance


@dataclass(frozen=True, eq=False)
class LabelStatus:
    """Masks of shape (row_count,), in the file's order.

    Attributes:
        is_training: The model is known to have learned from the claim.
        is_new: The claim was not in the model's table.
        is_selected: The claim is new, and the model's decisions selected its label.
        is_suspect: That is at least the more likely explanation. No metric may use the label.
        is_unverified: That cannot be ruled out. No refit may use the label.
    """

    is_training: np.ndarray
    is_new: np.ndarray
    is_selected: np.ndarray
    is_suspect: np.ndarray
    is_unverified: np.ndarray


def find_label_status(
    test: LabelSelectionTest,
    provenance: Provenance,
    row_hashes: np.ndarray,
    score: np.ndarray,
    labels: np.ndarray,
    chronological_order: np.ndarray | None = None,
) -> LabelStatus:
    """Classify each claim. `chronological_order` lists all row indices, if the order is known."""
    order = np.arange(len(labels)) if chronological_order is None else chronological_order
    is_training, is_new, is_selected, is_suspect, is_unverified = np.zeros((5, len(labels)), bool)
    is_training[order], is_known = provenance.match_rows(row_hashes[order], labels[order])
    new_indices = order[~is_known]
    selection = test.classify_rows(
        score[new_indices], labels[new_indices], is_chronological=chronological_order is not None
    )
    is_new[new_indices] = True
    is_selected[new_indices] = selection.is_selected
    is_suspect[new_indices] = selection.is_suspect
    is_unverified[new_indices] = selection.is_unverified
    return LabelStatus(is_training, is_new, is_selected, is_suspect, is_unverified)
