"""The paper's design and results."""

from collections.abc import Mapping

import numpy as np

# Labels by config option, in the order of the grid's axes.
SAMPLING_LABELS = {"none": "Original", "ros": "ROS", "smote": "SMOTE"}
METHOD_LABELS = {"mcd": "MCD", "ensemble": "Ensemble", "emcd": "EMCD"}

# By metric name, arrays whose last two axes are (sampling, method).
MetricGrids = Mapping[str, np.ndarray]

TABLE_4_HEADINGS = {
    "mean_legit": "Mean, legit",
    "mean_fraud": "Mean, fraud",
    "sd_legit": "SD, legit",
    "sd_fraud": "SD, fraud",
}
# Of shape (sampling, method, metric).
TABLE_4 = np.array(
    [
        [[0.055, 0.133, 0.083, 0.100], [0.053, 0.150, 0.093, 0.129], [0.054, 0.134, 0.069, 0.094]],
        [[0.195, 0.476, 0.263, 0.298], [0.114, 0.278, 0.170, 0.213], [0.232, 0.512, 0.275, 0.242]],
        [[0.152, 0.452, 0.247, 0.287], [0.119, 0.288, 0.192, 0.246], [0.194, 0.538, 0.252, 0.260]],
    ]
)
