"""The location of the MLflow store that a command uses, and of its files in `output_dir`."""

import os
import re
from pathlib import Path
from urllib.parse import quote

ARTIFACT_DIRECTORY = "mlflow-artifacts"
LATEST_VIEW_FILE = ".mlflow.page"
STORE_LOCK_FILE = ".mlflow.lock"
IDENTITY_FILE = ".mlflow.id"


def get_local_store_path(output_directory: Path) -> Path | None:
    """Return the directory's own SQLite file, or None if `MLFLOW_TRACKING_URI` is set."""
    if os.environ.get("MLFLOW_TRACKING_URI"):
        return None
    return output_directory.resolve() / "mlflow.db"


def get_store_uri(output_directory: Path) -> str:
    local_path = get_local_store_path(output_directory)
    return format_sqlite_uri(local_path) if local_path else os.environ["MLFLOW_TRACKING_URI"]


def format_sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


def build_mlflow_environment() -> dict[str, str]:
    """Return `os.environ` with short HTTP timeouts by default, and no unrequested network use."""
    defaults = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
    # An empty URI stops MLflow from downloading its catalog of language models.
    offline = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    return defaults | dict(os.environ) | offline


def get_latest_view_url(server_url: str, output_directory: Path) -> str:
    """Return the URL at which the server compares the runs of the last command."""
    path = output_directory / LATEST_VIEW_FILE
    fragment = path.read_text(encoding="utf-8") if path.is_file() else ""
    return f"{redact_credentials(server_url).rstrip('/')}/{fragment}"


def redact_credentials(text: str) -> str:
    """Remove the user information and mask the password parameters of every URL in `text`."""
    # A database password may contain "/", and the path of an HTTP URL may contain "@".
    without_user_info = re.sub(r"(?<!http)(?<!https)://\S*@|://[^/\s]*@", "://", text)
    return re.sub(r"(?i)\b(password|passwd|pwd)(=|%3D)[^&;\s]*", r"\1\2***", without_user_info)
