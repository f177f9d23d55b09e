"""Finding or creating the MLflow experiment that receives a sweep's runs."""

import itertools
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from fraudlab.tracking.store import ARTIFACT_DIRECTORY

_SERVER_SCHEMES = ("http", "databricks")
# Without this tag, the UI opens on its pages for language models.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}


def open_experiment(
    client: MlflowClient, name: str, output_directory: Path
) -> tuple[Experiment, list[str]]:
    """Return the active experiment for `name`, and the IDs of its deleted predecessors.

    MLflow reserves the name of a deleted experiment, so its successor is "`name` (2)", and so on.
    """
    experiment = _get_or_create_experiment(client, name, output_directory)
    deleted_ids = []
    suffixes = itertools.count(2)
    while experiment.lifecycle_stage != "active":
        deleted_ids.append(experiment.experiment_id)
        successor_name = f"{name} ({next(suffixes)})"
        experiment = _get_or_create_experiment(client, successor_name, output_directory)
    return experiment, deleted_ids


def _get_or_create_experiment(
    client: MlflowClient, name: str, output_directory: Path
) -> Experiment:
    if experiment := client.get_experiment_by_name(name):
        return experiment
    # A server chooses the artifact location. Any other store defaults to the working directory.
    is_server = client.tracking_uri.startswith(_SERVER_SCHEMES)
    location = None if is_server else (output_directory / ARTIFACT_DIRECTORY).as_uri()
    try:
        return client.get_experiment(client.create_experiment(name, location, _EXPERIMENT_TAGS))
    except MlflowException:
        # A command with another output directory may have created it concurrently.
        if experiment := client.get_experiment_by_name(name):
            return experiment
        raise
