import numpy as np
import pytest
from imblearn import under_sampling
from scipy.spatial.distance import cdist

from fraudlab.sampling import Adasyn, Smote, SmoteEnn, SmoteTomek


@pytest.mark.parametrize(
    ("sampler", "cleaner"),
    [
        (SmoteEnn(), under_sampling.EditedNearestNeighbours(sampling_strategy="all")),
        (SmoteTomek(), under_sampling.TomekLinks(sampling_strategy="all")),
    ],
)
def test_cleaned_smote_matches_smote_then_imbalanced_learn(
    sampler, cleaner, make_classification, to_row_set
):
    X, y = make_classification(800)
    X_oversampled, y_oversampled = Smote().fit_resample(X, y)
    kept_rows = to_row_set(sampler.fit_resample(X, y)[0])
    assert kept_rows == to_row_set(cleaner.fit_resample(X_oversampled, y_oversampled)[0])
    assert len(kept_rows) < len(X_oversampled)


def test_smote_interpolates_between_neighbouring_frauds(make_classification, to_row_set):
    X, y = make_classification(200)
    frauds = X[y == 1]
    synthetic = Smote(neighbours=2).fit_resample(X, y)[0][len(X) :]
    fraud_distances = cdist(frauds, frauds)
    neighbor_indices = fraud_distances.argsort(axis=1)[:, 1:3]
    segment_lengths = np.take_along_axis(fraud_distances, neighbor_indices, axis=1)
    # The triangle inequality is an equality only for a point on the segment.
    distances = cdist(synthetic, frauds)
    excess_lengths = distances[:, :, None] + distances[:, neighbor_indices] - segment_lengths
    assert excess_lengths.min(axis=(1, 2)).max() < 1e-5
    assert not to_row_set(synthetic) & to_row_set(frauds)


def test_adasyn_samples_only_where_classes_overlap():
    rng = np.random.default_rng(0)
    X = np.concatenate([rng.normal(size=220), 100 + rng.normal(size=20)])[:, None]
    X_resampled, _ = Adasyn().fit_resample(X, np.arange(240) >= 200)
    assert len(X_resampled) == 400
    assert X_resampled[240:].max() < 50
