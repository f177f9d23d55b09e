import pytest

from fraudlab.terminal_text import escape_control_characters


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[2J\x07\x08\x7f", r"\x1b[2J\x07\x08\x7f"),
        ("\x9b2J\x85", r"\x9b2J\x85"),
        ("a\r\nb\u2028", r"a\r\nb\u2028"),
        ("\u202evsc\u2066", r"\u202evsc\u2066"),
        ("caf\udcc3\udca9 \udcc2\udc9b \udc9b", r"café \x9b \x9b"),
        ("Société\xa0車\u200c C:\\new", "Société\xa0車\u200c C:\\new"),
    ],
    ids=["C0", "C1", "line breaks", "bidirectional", "undecoded bytes", "ordinary text"],
)
def test_escape_control_characters_by_category(text, expected):
    assert escape_control_characters(text) == expected


def test_escape_control_characters_multiline_keeps_line_feeds():
    assert escape_control_characters("a\r\nb", multiline=True) == "a\\r\nb"
