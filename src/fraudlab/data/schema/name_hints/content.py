"""Recognizing the type of content that a column name suggests."""

import re
from dataclasses import dataclass
from typing import Self

from fraudlab.data.normalization import normalize_column_name
from fraudlab.data.schema.name_hints.tokens import split_tokens, split_words

_ENTITIES = (
    "claim|policy|customer|client|insured|holder|member|account|case|file|record|row|serial|"
    "contract|invoice|person|user|vehicle|provider|agent|rep|garage|schaden|vertrags?|kunden"
    "|clm|pol|cust|claimant|policyholder|patient|driver|broker|adjuster"
)
# As a complete name, each of these denotes an identifier. "Claim" or "vehicle" may be an amount.
_PARTIES = (
    "policy|pol|customer|client|policyholder|member|contract|provider|agent|garage|claimant|patient"
    "|broker|adjuster|subscriber|beneficiary|kunde|vertrag|versicherungsschein|versicherungsnehmer"
    "|vn|vsnr|kennzeichen|contrat|assuré|immatriculation|póliza|polizza|cliente"
)
_IDENTIFIER = re.compile(
    r"^id |(^| )(id|no|nr|nbr|num|ref|reference|key|idx|seq|name|vin|ssn|iban|plate|npi)$"
    r"|(number|nummer|numero|identifier|uuid|guid|surname|email|phone|address)$|#"
    rf"|^({_ENTITIES})(id|no|nr|nbr|num|ref|key|name)$|^(unnamed ?0|index)$"
    rf"|^id({_ENTITIES})$|^({_PARTIES})$"
    r"|^(numéro|número|numero|identifiant) |^(nom|prénom|nachname|vorname)$|(^| )(adresse|telefon)$"
)
# Names that only end like an identifier's: "months at address", "claims per phone", "city name".
_NOT_IDENTIFIER = re.compile(
    r"^(total )?(#|number|no|num) \w"
    r"|^(time|days|months|years|claims|count) .*(address|phone|email)$"
    r"|(^| )(city|town|county|state|region|country|make|model|brand|product) name$"
)
_CODE = re.compile(
    r"(^| )(zip|plz|cep|cd)$|^cp$|(^| )zip (\d|prefix|plus|of|area)|zip$"
    r"|post ?code|postal|postleit|code$|zip ?5"
    r"|(^| )(icd ?\d*|cpt|drg|naics|fips|diagnosis)$"
    r"|^(\w+ )?(type|region|state|county|branch|office|channel)$"
    r"|^(département|departement|région|agence|bundesland|filiale)$"
)
_DATE = re.compile(
    r"(^| )(date|dt|dob|dol|datum|fecha|timestamp)( |$)|^date|(date|datum)$| (at|on)$"
)
_BIRTH = re.compile(
    r"birth|(^| )(dob|born)( |$)|geburt|^geb |naissance|^née? (e )?le$|nacimiento|nascita"
)
_QUANTITY = re.compile(
    r"amount|amt|premium|price|cost|value|total|paid|payout|payment|income|salary|balance|reserve"
    r"|loss|damage|repair|estimate|settle|benefit|capital|bill|charge|deduct|limit|mile|odometer"
    r"|incurred|excess|exposure|coverage|wage|revenue|expense|indemnity|claimed|recover|loan|worth"
    r"|betrag|summe|wert|kosten|höhe|prämie|montant|importe|importo|valor|monto|bedrag"
    r"|(^| )(sum|fee|age|time|days?|months?|years?|count|km|score|usd|eur|gbp)( |$)"
    r"|(^| )(rate|ratio|share|avg|mean|median|distance|density)( |$)"
)
# The index of a repeated column: "procedure code 1", "cpt2", "zip b", "icd9 primary".
_INDEX_SUFFIX = re.compile(
    r"(?<=[^\d ]) ?\d\d?$"
    r"| (\d\d?|[a-e]|i{1,3}|primary|secondary|main|other|old|new|\d(st|nd|rd|th))$"
)
# Names without their index. They are stricter than above, since "num 1" and "cd4" are quantities.
_CODE_STEM = re.compile(
    r"code$|\w (cd|type)$|^(code|codigo|código|codice) (?!count|length|value|amount)"
    r"|(^| )(zip|plz|icd ?\d* ?(cm|pcs)?|cpt|hcpcs|drg|ndc|naics|sic|mcc|fips)$"
    r"|(^| )(diagnosis|diag|dx|dgns)$"
)
_COUNT_PREFIX = re.compile(r"^(n|nb|num|number|count|total|#) ")
_IDENTIFIER_STEM = re.compile(
    rf"(^| )(id|name|vin|npi|iban|phone|email|address)$|^({_ENTITIES}) ?(id|no|nr|number)$"
)
_LARGE_AMOUNTS = (
    "amount|amt|premium|payout|income|salary|reserve|deductible|mileage|odometer|betrag|summe"
    "|prämie|kilometerstand|montant|importe|importo|monto|bedrag"
)
_LARGE_AMOUNT = re.compile(rf"(^| )({_LARGE_AMOUNTS})( |$)|(amount|betrag|summe)$")
_SCALED = re.compile(
    r"(^| )(rate|ratio|share|pct|percent|log|ln|per|factor|index|score|scaled|norm\w*|z|k|m|mn"
    r"|thousands?|millions?)( |$)"
)
_COORDINATE = re.compile(r"(^| )(lat|lon|lng|latitude|longitude|breitengrad|längengrad)( |$)")
_MEASURES = (
    rf"{_LARGE_AMOUNTS}|value|price|cost|balance|worth|sum|total|limit|miles|km|age|days|months"
    r"|years|count|score|diff|difference|delta|\w*wert"
)
# The date only qualifies a measure: "mileage at loss date", "loss date mileage".
_MEASURE_AT_DATE = re.compile(
    rf"(^| )({_MEASURES}) (\w+ )*"
    r"(at|on|as of|by|before|after|since|until|to|from|between|am|zum|bei) "
    rf"|^(?!(date|dt|datum|fecha) (of |de |\w+$)).* ({_MEASURES})$"
    r"|^date (diff|difference|delta|count)$|^(mileage|odometer|kilometerstand|days) (?!date$)"
)
# Any noun, qualified by the date of an event: "acv at loss date", "ibnr as of date of report".
_VALUE_AT_EVENT = re.compile(
    r"^((?!date )\w+ )+(?<!add )(?<!follow )(?<!sign )(at|on|as of|as at) "
    r"((?!utc |local )(\w+ )+(date|dt)$|(the )?date of )"
)
ASSET_WORDS = frozenset(
    {"vehicle", "veh", "car", "auto", "model", "make", "building", "house", "home", "roof"}
    | {"property", "account", "device", "manufacture", "built", "fahrzeug"}
)
_SIGNED_WORDS = frozenset(
    {"change", "delta", "diff", "difference", "trend", "growth", "net", "balance", "offset"}
    | {"temperature", "temp"}
)


@dataclass(frozen=True)
class NameHints:
    """The types of content that a column name suggests. Several may apply.

    Attributes:
        is_identifier: An identifier, such as "policy_number".
        is_entity: Only an entity, such as "claim", which may mean its number or its amount.
        is_code: A label made of digits, such as a postcode.
        is_date: A date or a timestamp.
        is_birth_date: A date of birth.
        is_quantity: An amount, a count or a measurement.
        is_large_amount: Money or mileage, which rarely has three decimals.
        is_coordinate: A latitude or a longitude.
    """

    is_identifier: bool
    is_entity: bool
    is_code: bool
    is_date: bool
    is_birth_date: bool
    is_quantity: bool
    is_large_amount: bool
    is_coordinate: bool

    @classmethod
    def from_name(cls, name: str) -> Self:
        phrase = " ".join(split_tokens(name))  # "policy number 2"
        compact_name = normalize_column_name(name)  # "policynumber2"
        stem = _INDEX_SUFFIX.sub("", phrase)  # "policy number"

        has_identifier_term = _matches_any(_IDENTIFIER, phrase, compact_name)
        has_identifier_stem = _matches_any(_IDENTIFIER_STEM, stem)
        is_false_identifier = _matches_any(_NOT_IDENTIFIER, phrase, stem)
        has_code_stem = _matches_any(_CODE_STEM, phrase, stem) and not _COUNT_PREFIX.search(stem)
        has_date_term = _matches_any(_DATE, phrase, compact_name)
        is_dated_measure = has_date_term and (
            _matches_any(_MEASURE_AT_DATE, phrase) or _matches_any(_VALUE_AT_EVENT, phrase)
        )
        is_cumulative = compact_name.endswith("todate")  # "paid to date"
        is_measure = is_dated_measure or (is_false_identifier and not stem.endswith("name"))
        return cls(
            is_identifier=(has_identifier_term or has_identifier_stem) and not is_false_identifier,
            is_entity=re.fullmatch(_ENTITIES, compact_name) is not None,
            is_code=_matches_any(_CODE, phrase, compact_name) or has_code_stem,
            is_date=has_date_term and not (is_dated_measure or is_cumulative),
            is_birth_date=_matches_any(_BIRTH, phrase, compact_name),
            is_quantity=_matches_any(_QUANTITY, phrase, compact_name) or is_measure,
            is_large_amount=_matches_any(_LARGE_AMOUNT, phrase) and not _SCALED.search(phrase),
            is_coordinate=_matches_any(_COORDINATE, stem),
        )


def is_signed_name(name: str) -> bool:
    """Return whether the name suggests a quantity that can be negative."""
    return not _SIGNED_WORDS.isdisjoint(split_words(name))


def _matches_any(pattern: re.Pattern[str], *texts: str) -> bool:
    return any(map(pattern.search, texts))
