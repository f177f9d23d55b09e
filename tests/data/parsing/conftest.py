import pytest


@pytest.fixture
def parse_column(write_rows, load_file):
    """Parse one column of a file with semicolons, which implies no decimal mark."""

    def parse_column(texts, other_texts=("a", "b"), delimiter=";", **settings):
        body = [[text, other_texts[i % 2], i % 2] for i, text in enumerate(texts * 6)]
        path = write_rows([["value", "other", "fraud"], *body], delimiter=delimiter)
        return load_file(path, **settings).get_field("value").get_values()[: len(texts)].tolist()

    return parse_column
