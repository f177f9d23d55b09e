"""Protection against the two OpenMP runtimes that LightGBM and torch load on macOS.

LightGBM's wheel links Homebrew's libomp, and torch bundles its own. With both loaded, an OpenMP
worker thread crashes (LightGBM issue 6595, PyTorch issue 191933), so neither may start one.
"""

import sys


def limit_openmp_threads() -> None:
    """On macOS, limit LightGBM and torch to one OpenMP thread each if both are imported.

    Call it after importing either library and before using it. `fraudlab.parallel` still runs
    independent fits in parallel.
    """
    if sys.platform == "darwin" and {"lightgbm", "torch"} <= sys.modules.keys():
        # Unlike the `num_threads` parameter, this also covers loading and saving a model.
        sys.modules["lightgbm"].basic._LIB.LGBM_SetMaxThreads(1)
        sys.modules["torch"].set_num_threads(1)
