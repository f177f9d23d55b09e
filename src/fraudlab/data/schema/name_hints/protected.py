"""Recognizing the names of protected attributes, such as sex and age."""

import re
from collections.abc import Iterable

from fraudlab.data.schema.name_hints.content import ASSET_WORDS, NameHints
from fraudlab.data.schema.name_hints.tokens import split_words

_AGE_WORDS = {"age", "alter", "edad", "âge"}
_PERSON_WORDS = {"holder", "policyholder", "driver", "owner", "insured", "claimant", "customer"}
_PROTECTED_PATTERNS = {
    "sex": r"\b(sex[eo]?|gender|(fe)?male|geschlecht|salutation|honorific|anrede|civilit[ée])\b",
    "marital or family status": r"marital|\b(married|relationship|familienstand)\b"
    r"|(civil|family) status|estado civil|[ée]tat civil|situation familiale|pregnan",
    "race or origin": r"\b(race|racial|caste)\b|ethnic|nationalit|citizenship|staatsangeh"
    r"|country of (birth|origin)|birth ?(place|country)|native (country|language)|immigra",
    "religion": r"religio|\b(faith|creed|konfession)\b",
    "disability": r"disabilit|\bdisabled\b|handicap",
    "sexual orientation": r"sexual",
}


def is_person_age_name(name: str) -> bool:
    """Return True for "driver_age", and False for "vehicle_age"."""
    words = set(split_words(name))
    object_words = words & (ASSET_WORDS | {"policy", "claim", "days", "months"})
    return bool(words & _AGE_WORDS) and (not object_words or bool(words & _PERSON_WORDS))


def find_protected_columns(names: Iterable[str]) -> dict[str, str]:
    """Map each name that suggests a protected attribute to that attribute."""
    attributes = {name: _find_attribute(name) for name in names}
    return {name: attribute for name, attribute in attributes.items() if attribute is not None}


def _find_attribute(name: str) -> str | None:
    phrase = " ".join(split_words(name))
    for attribute, pattern in _PROTECTED_PATTERNS.items():
        if re.search(pattern, phrase):
            return attribute
    is_age = is_person_age_name(name) or NameHints.from_name(name).is_birth_date
    return "age" if is_age else None
