import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import os, sys
import lightgbm, numpy as np, scipy.special, torch
from fraudlab.data.claims import Claims, Column
from fraudlab.models import gbm, openmp
from fraudlab.models.contract import Training
from fraudlab.models.networks import mlp

openmp.sys = type("System", (), {"platform": sys.argv[1], "modules": sys.modules})
gbm._MIN_CELLS_FOR_THREADS = 0
values = np.random.default_rng(0).random((2000, 4), np.float32)
columns = tuple(Column(name, "number") for name in "abcd")
training = Training(Claims(values, columns, np.int8(values[:, 0] > 0.8)), 0)
thread_count = len(os.listdir("/proc/self/task"))
mlp.MLP(epochs=1).fit(training)
gbm.GBM(trees=5).fit(training)
torch.ones(1_000_000).sum()
print(len(os.listdir("/proc/self/task")) - thread_count)
"""


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="counts threads through procfs")
@pytest.mark.parametrize(("platform", "starts_threads"), [("darwin", False), ("linux", True)])
def test_limit_openmp_threads_starts_no_worker_on_macos(platform, starts_threads):
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, platform], env=environment)
    assert (int(output) > 0) == starts_threads
