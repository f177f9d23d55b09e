"""What a column's name alone suggests about its content."""

from fraudlab.data.schema.name_hints.content import NameHints, is_signed_name
from fraudlab.data.schema.name_hints.events import is_post_report_name
from fraudlab.data.schema.name_hints.protected import find_protected_columns, is_person_age_name

__all__ = [
    "NameHints",
    "find_protected_columns",
    "is_person_age_name",
    "is_post_report_name",
    "is_signed_name",
]
