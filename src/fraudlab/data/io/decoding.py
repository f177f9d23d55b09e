"""Converting text to UTF-8, the only encoding that Arrow parses."""

import chardet

from fraudlab.errors import UserError

UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# One for each script. A table has too little text to distinguish Latin code pages, and "£" in
# the wrong one makes every amount invalid.
_CODE_PAGES = ("cp1252", "cp1251", "cp932", "gb18030")


def decode_text(data: bytes, source_name: str, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8, and its original encoding."""
    if encoding is None:
        encoding = chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=UNICODE_ENCODINGS + _CODE_PAGES
        ).get("encoding")
        # These need no conversion, and Arrow validates the bytes when it parses them.
        if encoding in ("ascii", "utf-8"):
            return data, encoding
    try:
        return data.decode(str(encoding)).encode(), str(encoding)
    except (LookupError, UnicodeError):
        text_format = f"{encoding} text" if encoding else "text"
        raise UserError(
            f"{source_name} is not {text_format}, a workbook or a Parquet file. If it is text, "
            "set dataset.encoding to its encoding."
        ) from None
