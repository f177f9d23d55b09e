from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from fraudlab.report import style

# From linear RGB to the responses of the long, medium and short wavelength cones.
RGB_TO_LMS = np.array(
    [[0.3140, 0.6395, 0.0465], [0.1554, 0.7579, 0.0867], [0.0178, 0.1094, 0.8726]]
)


@pytest.mark.parametrize("missing_cone", range(3), ids=["protan", "deutan", "tritan"])
def test_palette_is_distinguishable_under_dichromacy(missing_cone):
    def compute_distance(*colors):
        responses = [RGB_TO_LMS @ np.array(to_rgb(color)) ** 2.2 for color in colors]
        first, second = np.delete(np.cbrt(responses), missing_cone, axis=1)
        return np.linalg.norm(first - second)

    assert min(compute_distance(*pair) for pair in combinations(style.PALETTE[:4], 2)) > 0.08
    assert compute_distance(style.FRAUD_COLOR, style.LEGITIMATE_COLOR) > 0.1
