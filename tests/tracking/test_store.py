import pytest

from fraudlab.tracking.store import redact_credentials


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at https://ann:s@cret@host/api", "at https://host/api"),
        ("https://host/user/ann@example.org/", "https://host/user/ann@example.org/"),
        ("postgresql://ann:se/cret@host/db", "postgresql://host/db"),
        ("mysql://host/db?password=secret&a=1", "mysql://host/db?password=***&a=1"),
    ],
)
def test_redact_credentials_in_urls(text, expected):
    assert redact_credentials(text) == expected
