"""Serve MLflow's UI for the recorded runs, on the loopback interface only."""

import socket
from argparse import ArgumentParser, Namespace

from fraudlab.cli.options import add_output_directory_argument
from fraudlab.errors import UserError
from fraudlab.tracking.server import HOST, create_application, serve_application
from fraudlab.tracking.store import get_latest_view_url, get_local_store_path, get_store_uri


def add_arguments(parser: ArgumentParser) -> None:
    add_output_directory_argument(parser)
    parser.add_argument("--port", type=int, default=5000, help="default: 5000")


def run_command(arguments: Namespace) -> int:
    output_directory = arguments.output_directory
    uri = get_store_uri(output_directory)
    if uri.startswith(("http://", "https://")):
        url = get_latest_view_url(uri, output_directory)
        raise UserError(f"MLFLOW_TRACKING_URI names a server. Open {url}")
    local_path = get_local_store_path(output_directory)
    if local_path is not None and not local_path.is_file():
        raise UserError(
            f"There are no runs in {output_directory}. Create some with `fraudlab run`, or name "
            "their directory: fraudlab ui output_dir=DIRECTORY."
        )
    _check_port_available(arguments.port)
    application = create_application(output_directory, notify=print)
    url = get_latest_view_url(f"http://{HOST}:{arguments.port}", output_directory)
    print(f"MLflow is at\n  {url}\nCtrl-C stops it.", flush=True)
    serve_application(application, arguments.port)
    return 0


def _check_port_available(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError):
        raise UserError(f"Port {port} is not available. Choose another with --port.") from None
