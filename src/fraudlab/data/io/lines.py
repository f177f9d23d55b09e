"""Counting and locating the lines of a UTF-8 text."""

import itertools
import re

import numpy as np

LINE_BREAK = re.compile(rb"\r\n|\r|\n")
_BLOCK_BYTES = 1 << 20


def count_lines(data: bytes) -> int:
    """Count line feeds or, in a text without any, carriage returns."""
    terminator = ord("\n" if b"\n" in data else "\r")
    values = np.frombuffer(data, np.uint8)
    blocks = (values[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
    return sum(int(np.count_nonzero(block == terminator)) for block in blocks)


def find_line_end(data: bytes, line_count: int) -> int:
    """Return the offset just past the first `line_count` lines."""
    line_breaks = itertools.islice(LINE_BREAK.finditer(data), line_count)
    offsets = [0, *(match.end() for match in line_breaks)]
    return offsets[-1] if len(offsets) > line_count else len(data)


def find_record_line(data: bytes, record: str) -> int:
    """Return the 1-based number of the line on which an unparsed `record` starts."""
    text = record.encode()
    offset = data.find(text)
    while offset >= 0:
        end = offset + len(text)
        if data[offset - 1 : offset] in b"\r\n" and data[end : end + 1] in b"\r\n":
            break
        offset = data.find(text, offset + 1)
    return count_lines(data[:offset]) + 1


def find_pattern_line(data: bytes, pattern: bytes) -> int:
    """Return the 1-based number of the first line that matches `pattern`, or else 1."""
    match = re.search(pattern, data)
    return count_lines(data[: match.start()]) + 1 if match else 1
