import pytest

from fraudlab.report.publishing import publish_report


@pytest.fixture
def publish_files(tmp_path, tmp_path_factory):
    def publish_files(content, *, force=False):
        staging_directory = tmp_path_factory.mktemp("staging")
        (staging_directory / "tables").mkdir()
        for name in ("report.html", "tables/runs.tex"):
            (staging_directory / name).write_text(content)
        return publish_report(staging_directory, tmp_path, force=force)

    return publish_files


def test_publish_report_keeps_edited_file_until_forced(publish_files, tmp_path):
    table_path = tmp_path / "tables" / "runs.tex"
    assert publish_files("first") == publish_files("second") == []
    table_path.write_text("edited")
    assert publish_files("third") == publish_files("fourth") == [table_path]
    assert table_path.read_text() == "edited"
    assert (tmp_path / "report.html").read_text() == "fourth"
    assert publish_files("fifth", force=True) == []
    assert table_path.read_text() == "fifth"


def test_publish_report_keeps_file_that_precedes_first_report(publish_files, tmp_path):
    table_path = tmp_path / "tables" / "runs.tex"
    table_path.parent.mkdir()
    table_path.write_text("the user's table")
    assert publish_files("first") == [table_path]
    assert table_path.read_text() == "the user's table"


def test_publish_report_replaces_report_without_checksums(publish_files, tmp_path):
    (tmp_path / "report.html").write_text("written by version 0.1.0")
    assert publish_files("first") == []
    assert (tmp_path / "report.html").read_text() == "first"
