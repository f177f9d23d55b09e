"""The command line of a benchmark."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter


def create_parser(docstring: str | None) -> ArgumentParser:
    """Return a parser whose `--help` shows `docstring` with its line breaks."""
    return ArgumentParser(description=docstring, formatter_class=RawDescriptionHelpFormatter)
