"""Recognizing the event in a claim's life cycle that a column name refers to."""

import re

from fraudlab.data.schema.name_hints.content import ASSET_WORDS, NameHints
from fraudlab.data.schema.name_hints.tokens import split_words

_LOSS_STEMS = (
    "incident|accident|loss|occur|event|service|dol$|(schaden?s?|unfall)(datum|tag|zeit|$)"
    "|sinistr|survenance|siniestro|ocurrencia|ocorr"
)
_REPORT_STEMS = (
    "report|notif|notice|fnol|receiv|lodg|submi|fil(ed|ing)|open|intimat|(schaden?|an)?meld|eingang"
    "|d[ée]clar|aviso|denuncia|comunica|ouverture|apertura"
)
_GENERIC_WORDS = re.compile(
    r"date|dt|day|time|datetime|timestamp|ts|utc|at|on|of|to|the|first|claim|claimed|clm|insurer"
    r"|datum|tag|am|de[rsl]?|du|la|le|d[aoi]|fecha|data"
)
_CONTRACT = re.compile(
    r"\b(policy|pol\b|bind|bound|incept|effective|expir|exp\b|renew|licen[cs]e|purchase|join|since"
    r"|cover|term\b|valid|matur|warrant|lease|premium|quote|contra[ct]|effet|souscription"
    r"|[ée]ch[ée]ance|renouvel|p[óo]liza|polizza|vencim|vigencia|renova|scadenza|rinnovo|verval)"
    r"|vertrag|ablauf|fällig|verlänger|gültig"
)
_POST_REPORT = re.compile(
    r"fraud|betrug|\b(investigat|siu\b|referr|recover|verdict|outcome"
    r"|denied|denial|declin|reject|repudiat|prosecut|convict|settle|clos(ed|ure|ing|e)\b|paid"
    r"|payout|payment (date|dt)|disposition|decision|resol(ution|ved)|approv|adjudicat|cancel"
    r"|ermittl|regulier|auszahl|zahlungsdat|geschlossen|enqu[êe]t|cl[ôo]tur|r[èe]glement"
    r"|cierre|liquida|chiusura|indagin)|claim status|date of payment"
)
_HISTORY_WORDS = {"prior", "past", "previous", "prev", "history", "premium"}
# The events that best date a claim, in order of preference.
_TIME_EVENTS = (
    "incident|accident|loss|occur|event|service|schaden|unfall|sinistre|survenance|siniestro",
    "claim|report|notif|receiv|meld|d[ée]clar",
)
_UNRELATED_TIME = re.compile(
    r"\b(policy|bind|incept|effective|start|expir|end\b|renew|licen[cs]e|regist|purchase|join"
    r"|since|vertrag|beginn|effet|souscription|échéance)"
)


def is_post_report_name(name: str) -> bool:
    """Return whether the name refers to the claim's investigation, settlement or closing."""
    words = split_words(name)
    return bool(_POST_REPORT.search(" ".join(words))) and _HISTORY_WORDS.isdisjoint(words)


def is_contract_name(name: str) -> bool:
    """Return whether the name refers to a fixed-term document, such as a policy or licence."""
    return bool(_CONTRACT.search(" ".join(split_words(name)))) and not is_post_report_name(name)


def is_report_name(name: str) -> bool:
    """Accept "date_reported" and "loss_report_date", but not "police_report_date"."""
    words = _get_specific_words(name)
    has_report_stem = any(re.match(_REPORT_STEMS, word) for word in words)
    has_only_known_stems = all(re.match(f"{_REPORT_STEMS}|{_LOSS_STEMS}", word) for word in words)
    return has_report_stem and has_only_known_stems and not is_post_report_name(name)


def is_loss_name(name: str) -> bool:
    """Return True for "date_of_loss", and False for "previous_accident_date"."""
    words = _get_specific_words(name)
    has_only_loss_stems = bool(words) and all(re.match(_LOSS_STEMS, word) for word in words)
    return has_only_loss_stems and not is_report_name(name)


def is_claim_name(name: str) -> bool:
    """Return True for "claim_date", which may be the date of the loss or of the report."""
    return not _get_specific_words(name) and "claim" in name.casefold()


def is_claim_time_name(name: str) -> bool:
    """Return whether the name may date the claim, and not an asset, policy, birth or outcome."""
    words = split_words(name)
    if not ASSET_WORDS.isdisjoint(words) or NameHints.from_name(name).is_birth_date:
        return False
    return not (_UNRELATED_TIME.search(" ".join(words)) or is_post_report_name(name))


def rank_time_name(name: str) -> tuple[list[bool], str]:
    """Return a sort key that puts names of the loss first, and then names of the report."""
    return [not re.search(event, name.casefold()) for event in _TIME_EVENTS], name


def _get_specific_words(name: str) -> list[str]:
    return [word for word in split_words(name) if not _GENERIC_WORDS.fullmatch(word)]
