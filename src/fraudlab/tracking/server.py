"""MLflow's web application on the loopback interface, without its assistant.

`mlflow server` cannot disable the assistant, which probes for language model servers when a page
loads, and runs shell commands for any local client.
"""

import os
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from fraudlab.errors import UserError
from fraudlab.locking import create_file_lock
from fraudlab.tracking.store import (
    STORE_LOCK_FILE,
    build_mlflow_environment,
    get_store_uri,
    redact_credentials,
)

HOST = "127.0.0.1"
_ASSISTANT_PATH = "/ajax-api/3.0/mlflow/assistant"


def create_application(output_directory: Path, notify: Callable[[str], None]) -> Callable[..., Any]:
    """Prepare the store and return the ASGI application. This modifies `os.environ`."""
    uri = get_store_uri(output_directory)
    artifact_root = str(output_directory.resolve())
    # MLflow reads these on import. The private ones are what `mlflow server` gives its workers.
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    os.environ |= build_mlflow_environment() | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "_MLFLOW_SERVER_FILE_STORE": uri,
        "_MLFLOW_SERVER_REGISTRY_STORE": uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": artifact_root,
    }
    warnings.simplefilter("ignore")
    from fraudlab.tracking.artifacts import repair_artifact_uris
    from fraudlab.tracking.database import open_database

    is_writable = os.access(output_directory, os.W_OK)
    with create_file_lock(output_directory / STORE_LOCK_FILE) if is_writable else nullcontext():
        if engine := open_database(output_directory, notify):
            repair_artifact_uris(engine, output_directory)
            engine.dispose()

    from mlflow.exceptions import MlflowException
    from mlflow.server.fastapi_app import app
    from mlflow.server.handlers import initialize_backend_stores

    try:
        initialize_backend_stores(uri, uri, artifact_root)
    except MlflowException as error:
        raise UserError(redact_credentials(f"MLflow cannot open {uri}: {error}")) from None

    async def handle_request(scope: Any, receive: Any, send: Any) -> None:
        if _ASSISTANT_PATH in scope["path"]:
            await send({"type": "http.response.start", "status": 404, "headers": []})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    return handle_request


def serve_application(application: Callable[..., Any], port: int) -> None:
    import uvicorn

    # MLflow's lifespan handler contacts the Docker daemon to remove the assistant's containers.
    uvicorn.run(application, host=HOST, port=port, lifespan="off", ws="none", log_level="warning")
