from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.studies.bagging_boosting.published import MODELS, SAMPLINGS, SELECTIONS


def list_swept_options(group, *overrides):
    planned_runs = plan_sweep(["experiment=tree_grid", *overrides])
    return {planned_run.config["choices"][group] for planned_run in planned_runs}


def test_tree_grid_experiment_sweeps_published_options():
    assert list_swept_options("model", "sampling=none", "selection=none") == set(MODELS)
    assert list_swept_options("sampling", "model=rf", "selection=none") == {"none", *SAMPLINGS}
    assert list_swept_options("selection", "model=rf", "sampling=none") == {"none", *SELECTIONS}
