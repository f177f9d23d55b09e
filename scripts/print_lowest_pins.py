"""Print pip constraints that pin each direct dependency to its lower bound in pyproject.toml."""

import re
import sys
import tomllib
from pathlib import Path

PYPROJECT_PATH = Path(__file__).parents[1] / "pyproject.toml"
LOWER_BOUND_PATTERN = re.compile(r"([\w.-]+)>=([\w.]+)")


def main() -> None:
    project = tomllib.loads(PYPROJECT_PATH.read_text(encoding="utf-8"))["project"]
    for requirement in project["dependencies"] + project["optional-dependencies"]["kaggle"]:
        if not (match := LOWER_BOUND_PATTERN.match(requirement)):
            sys.exit(f"The requirement {requirement!r} has no lower bound.")
        print(f"{match[1]}=={match[2]}")


if __name__ == "__main__":
    main()
