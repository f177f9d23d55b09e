"""Runs the code blocks of the docs, and checks their links and their coverage of the interfaces."""

import argparse
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

import fraudlab
from fraudlab.cli import main
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.data.synthetic import generate_claims

ROOT = Path(__file__).parents[1]
DOCS_PAGES = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))
PAGES = ["README.md", "outputs/README.md", *DOCS_PAGES]
COMMANDS = ("run", "inspect", "study", "score", "explain", "refit", "report", "cache", "ui")

# A block is saved, and not executed, if the line before it ends with a file name and a colon.
CODE_BLOCK = re.compile(
    r"(?:`(?P<path>[\w/]+\.(?:py|yaml))`:\n\n)?^```(?P<language>\w*)\n(?P<source>.*?)^```$",
    re.DOTALL | re.MULTILINE,
)
DIAGRAM_LANGUAGES = ("text", "mermaid")
# These install packages, need a server or set up the shell. `bash -n` checks their syntax.
EXTERNAL_PROGRAMS = ("pip", "mlflow", "curl", "export")

QUICK_SETTINGS = {"report": "false", "mlflow.enabled": "false", "workers": 1}
SMALL_MODEL_SETTINGS = {
    "mlp": {"model.epochs": 1, "uq.members": 2, "uq.passes": 3},
    "gbm": {"model.trees": 10},
    "rf": {"model.trees": 20},
    "som": {"model.epochs": 2, "model.maps": 1},
    "blend": {"model.budget_seconds": 1, "model.members": 2, "model.folds": 2},
}
SMALL_TUNING_SETTINGS = {"tuning.trials": 1, "tuning.folds": 2}
SMALL_STUDY_SETTINGS = {
    "best": {"budget_seconds": 1, "model.members": 2, "model.folds": 2},
    "uncertainty": SMALL_MODEL_SETTINGS["mlp"],
    "bagging-boosting": {
        "tune": "false",
        "model.trees": 10,
        "dataset.keep": "[Age,Fault,BasePolicy]",
    },
    "feature-map": {"seeds": 2, "model.epochs": 5, "model.maps": 1},
}


@dataclass(frozen=True)
class CodeBlock:
    path: str | None
    language: str
    source: str


class ArgumentsParsed(BaseException):
    """Stops a command after its arguments are parsed."""


def read_page(page):
    return (ROOT / page).read_text(encoding="utf-8")


def find_code_blocks(page):
    return [CodeBlock(**match.groupdict()) for match in CODE_BLOCK.finditer(read_page(page))]


def read_prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", read_page(page))


def find_inline_code(page):
    return re.findall(r"`([^`]+)`", read_prose(page))


def split_command(line):
    """Return the program and its arguments, without environment variables and `taskset`."""
    line = re.sub(r"^(?:[A-Z_]+=\S+ |taskset -c \d+ )+", "", line)
    return shlex.split(line.replace("python run.py", "fraudlab run"), comments=True)


def parse_arguments(arguments):
    """Parse a command's arguments without running it, and return the parser and the result."""
    parse = argparse.ArgumentParser.parse_intermixed_args

    def parse_and_stop(parser, arguments):
        raise ArgumentsParsed(parser, None if arguments == ["--help"] else parse(parser, arguments))

    with pytest.MonkeyPatch.context() as patch, pytest.raises(ArgumentsParsed) as stopped:  # noqa: PT012
        patch.setattr(argparse.ArgumentParser, "parse_intermixed_args", parse_and_stop)
        main(arguments)
    return stopped.value.args


def flatten_config(config, prefix=""):
    for key, value in config.items():
        yield f"{prefix}{key}", value
        if isinstance(value, dict):
            yield from flatten_config(value, f"{prefix}{key}.")


def choose_small_settings(arguments):
    """Return the overrides that make a command cheap."""
    if arguments[0] == "study":
        return QUICK_SETTINGS | SMALL_STUDY_SETTINGS[arguments[1]]
    if arguments[0] == "refit":
        return QUICK_SETTINGS
    if arguments[0] != "run" or "--cfg" in arguments:
        return {}
    overrides = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    settings = dict(QUICK_SETTINGS)
    for model in overrides.get("model", "mlp").split(","):
        settings |= SMALL_MODEL_SETTINGS.get(model, {})
    if overrides.get("uq") == "snapshots":
        settings = QUICK_SETTINGS | {"model.epochs": 3}
    if "dataset" not in overrides:
        settings["dataset.rows"] = 600
    if "tune" in overrides:
        settings |= SMALL_TUNING_SETTINGS
    return settings


def override_settings(arguments, settings):
    other_arguments = [argument for argument in arguments if argument.split("=")[0] not in settings]
    return [*other_arguments, *(f"{key}={value}" for key, value in settings.items())]


def link_placeholders(output):
    """Point the docs' placeholders at the directories that a command printed."""
    sweep_directory = re.search(r"(?m)^Results: +(.+)", output)[1]
    winner = re.search(r"(?m)^Model to score with: (.+)", output)
    run_directory = winner[1] if winner else sweep_directory
    for name, directory in (("SWEEP_DIRECTORY", sweep_directory), ("RUN_DIRECTORY", run_directory)):
        Path(name).unlink(missing_ok=True)
        Path(name).symlink_to(directory)


def run_fraudlab(arguments, capsys):
    needs_server = arguments[0] == "ui" or "hydra/launcher=submitit_slurm" in arguments
    if needs_server:
        check_command(["fraudlab", *arguments])
        return
    assert main(override_settings(arguments, choose_small_settings(arguments))) == 0, arguments
    _, options = parse_arguments(arguments)
    if output_path := vars(options).get("output"):
        assert Path(output_path).stat().st_size > 0
    if arguments[0] in ("run", "study", "refit") and "--cfg" not in arguments:
        link_placeholders(capsys.readouterr().out)


def check_command(command):
    """Check a command as far as is possible without running it."""
    program, *arguments = command
    if program == "fraudlab" and arguments[0] == "run":
        # One run of the 192 is composed, since the others differ only in built-in options.
        is_grid = "experiment=tree_grid" in arguments
        single_run = {"model": "gbm", "sampling": "none", "selection": "none"} if is_grid else {}
        _, options = parse_arguments(override_settings(arguments, single_run))
        assert plan_sweep(options.overrides, multirun=options.multirun)
    elif program == "fraudlab":
        parse_arguments(arguments)
    elif program == "make":
        assert f"\n{arguments[0]}:" in read_page("Makefile")
    elif program == "python":
        script = read_page(arguments[0])
        assert all(f'"{flag}"' in script for flag in arguments if flag.startswith("--"))
    elif program == "pytest":
        assert all((ROOT / path).exists() for path in arguments)
    else:
        assert program in EXTERNAL_PROGRAMS


def run_code_block(block, capsys):
    if block.path:
        Path(block.path).parent.mkdir(parents=True, exist_ok=True)
        Path(block.path).write_text(block.source, encoding="utf-8")
    elif block.language == "python":
        exec(compile(block.source, "<docs>", "exec"), {})
    elif block.language == "sh":
        subprocess.run(["bash", "-n"], input=block.source.encode(), check=True)
        for command in map(split_command, block.source.replace("\\\n", "").splitlines()):
            if command[0] == "fraudlab":
                run_fraudlab(command[1:], capsys)
            else:
                check_command(command)
    else:
        assert block.language in DIAGRAM_LANGUAGES, block


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    """Return a directory with the files that the pages refer to."""
    directory = tmp_path_factory.mktemp("examples")
    claims, _ = generate_claims(800, fraud_rate=0.15)
    claims["PolicyNumber"] += 7500  # includes the 2024 paper's claim 7990
    claims.to_csv(directory / "fraud_oracle.csv", index=False)
    claims = claims.rename(columns={"FraudFound_P": "fraud"})
    claims.to_csv(directory / "claims_to_date.csv", index=False)
    claims[:700].to_csv(directory / "claims.csv", index=False)
    claims[:700].to_excel(directory / "claims.xlsx", index=False)
    claims[700:].drop(columns="fraud").to_csv(directory / "new_claims.csv", index=False)
    return directory


@pytest.fixture
def _use_example_directory(example_directory, tmp_path, monkeypatch):
    shutil.copytree(example_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRAUDLAB_DATA", str(tmp_path))
    monkeypatch.setattr(sys, "path", [*sys.path])
    run_sweep = fraudlab.run

    def run_quick_sweep(overrides, **options):
        return run_sweep(override_settings(overrides, QUICK_SETTINGS), **options)

    monkeypatch.setattr(fraudlab, "run", run_quick_sweep)


@pytest.mark.usefixtures("_use_example_directory")
@pytest.mark.parametrize("page", [page for page in PAGES if find_code_blocks(page)])
def test_code_blocks_run_in_page_order(page, capsys):
    if "-o claims.yaml" not in read_page(page):
        Path("claims.yaml").write_text("path: claims.csv\ntarget: fraud\ntime: [Year, Month]\n")
    for block in find_code_blocks(page):
        run_code_block(block, capsys)


@pytest.mark.parametrize("page", PAGES)
def test_code_blocks_are_all_found(page):
    text, prose = read_page(page), read_prose(page)
    assert text.count("```") == 2 * len(find_code_blocks(page))
    assert not re.search(r"\n\n {4}", prose), "an indented code block would not be run"


@pytest.mark.parametrize("page", PAGES)
def test_inline_commands_are_valid(page):
    for code in find_inline_code(page):
        # A bare `fraudlab NAME` only names the command.
        if re.search(r"(^| )(fraudlab [a-z]+|python|pytest|make) \S", code):
            check_command(split_command(code))
        elif re.fullmatch(r"(src|conf|tests|scripts|benchmarks|\.ci)/\S*", code):
            assert (ROOT / code).exists(), code


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_prose(page)):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", read_prose(target).lower())
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors


def test_readme_lists_every_page():
    readme = read_page("README.md")
    assert [page for page in DOCS_PAGES if f"({page})" not in readme] == []


def test_commands_page_lists_every_flag():
    documented_flags = set()
    for row in read_page("docs/reference/commands.md").splitlines():
        if row.startswith("| `-"):
            flags, commands = row.split("|")[1:3]
            documented_flags |= {
                (command, flag)
                for command in (COMMANDS if "All" in commands else re.findall(r"`(\w+)`", commands))
                for flag in re.findall(r"`(-[\w-]+)", flags)
            }
    actual_flags = set()
    for command in COMMANDS:
        parser, _ = parse_arguments([command, "--help"])
        flags = parser._option_string_actions.keys() - {"-h", "--help"}
        actual_flags |= {(command, flag) for flag in flags}
    assert documented_flags == actual_flags


def test_reference_lists_every_config_key_and_option():
    pages = [f"docs/reference/{name}.md" for name in ("config", "methods", "decisions")]
    code = " ".join(span for page in pages for span in find_inline_code(page))
    # Keys below these are column names or hyperparameters.
    user_keys = re.compile(r"(^|\.)(hydra|defaults|_target_|(space|roles|levels|missing|dates)\.)")
    names = set()
    for path in ROOT.glob("conf/**/*.yaml"):
        keys = dict(flatten_config(yaml.safe_load(path.read_bytes())))
        names |= {key.split(".")[-1] for key in keys if not user_keys.search(key)}
        if path.parent.parent.name == "conf" and not path.stem.startswith("_"):
            names.add(path.stem)
    assert names - set(re.findall(r"\w+", code)) == set()


def test_python_api_names_resolve():
    spans = find_inline_code("docs/reference/python-api.md")
    names = [span.split("(")[0] for span in spans if span.startswith("fraudlab.")]
    assert {f"fraudlab.{name}" for name in fraudlab.__all__} <= set(names)
    for name in names:
        assert callable(pkgutil.resolve_name(name))
