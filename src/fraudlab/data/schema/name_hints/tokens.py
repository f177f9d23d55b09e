"""Splitting a column name into lower-case tokens."""

import re


def split_tokens(name: str) -> list[str]:
    """Split at punctuation and camel case, keeping digits and "#" as hints of identifiers."""
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    spaced_name = re.sub(r"\bn ?[°º]", "numero ", spaced_name)
    return re.findall(r"[^\W_]+|#", spaced_name)


def split_words(name: str) -> list[str]:
    """Split into alphabetic words, also after acronyms: "SIUReferral2" gives siu and referral."""
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced_name.casefold())
