"""The saved-view format is private to MLflow's UI, so it is checked against the installed one."""

import json
from importlib.resources import files
from urllib.parse import parse_qs

from fraudlab.tracking.views import VIEW_TAG_PREFIX, format_view_fragment, serialize_view


def test_serialize_view_uses_names_of_installed_ui():
    script_directory = files("mlflow") / "server/js/build/static/js"
    scripts = [path for path in script_directory.iterdir() if path.name.endswith(".js")]
    source = b"".join(path.read_bytes() for path in scripts)
    view = json.loads(serialize_view("All runs", "", ["seed"]))
    query = parse_qs(format_view_fragment("1", "all").partition("?")[2])
    names = [VIEW_TAG_PREFIX, *json.loads(view["state"]), *query]

    assert [name for name in names if name.encode() not in source] == []
    assert b"a string `name`, number `createdAt`, and string `state`" in source
    assert {key: type(value) for key, value in view.items()} == {
        "name": str,
        "createdAt": int,
        "state": str,
    }
